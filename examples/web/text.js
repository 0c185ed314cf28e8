// Puts rules and words into the page. A word reaches it only as text, so none is ever read as HTML.

/** @param {import("./server.js").WordList} list */
export function describeRules({ rules = {}, alphabet: { letters, separator } = {} }) {
  const change = rules.addOrDropLetter ? "Replace, add or drop" : "Replace";
  const sentences = [
    `${change} just one letter${rules.anagram ? ", or rearrange the letters" : ""}.`,
    separator && `Put ${separator === " " ? "a space" : `“${separator}”`} between letters.`,
    letters && `These count as one letter: ${quoteAll(letters)}.`,
    rules.keepCase && "Capitals matter.",
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @param {string[]} words */
export const quoteAll = (words) => words.map((word) => `“${word}”`).join(", ");

/** @type {(tag: string, textContent: string) => HTMLElement} */
export const create = (tag, textContent) =>
  Object.assign(document.createElement(tag), { textContent });

/**
 * Puts each quoted word in a <bdi>, so that one that is written from right to left does not reorder
 * the sentence around it.
 * @param {string} sentence
 */
export const isolateWords = (sentence) =>
  sentence.split(/(?<=“)(.+?)(?=”)/).map((part, at) => (at % 2 ? create("bdi", part) : part));

/** @param {string[]} words Joined by arrows, in the direction in which they are written. */
export function joinByArrows(words) {
  const line = create("bdi", words.join(" "));
  line.className = "solution";
  line.dir = line.matches(":dir(rtl)") ? "rtl" : "ltr";
  const arrow = line.dir === "rtl" ? " ← " : " → ";
  line.replaceChildren(...words.flatMap((word) => [arrow, create("bdi", word)]).slice(1));
  return line;
}
