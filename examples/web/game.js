// A word ladder game. Each action changes `game`, and returns what to tell the player.

import { check, commonHint, pickPuzzle, server, solve, wordList } from "./server.js";

const STORAGE_KEY = `wordladder ${server} ${wordList}`;

/** @type {import("./server.js").Ladder & { state: "playing" | "won" | "given up" | "none" }} */
let game = { words: [], end: "", fairRarity: 0, state: "none" };

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const input = element("word");

/** @param {number} length The words in a ladder, which has one move fewer. */
const moves = (length) => (length === 2 ? "1 move" : `${length - 1} moves`);

/** @param {import("./server.js").Check} judged The server's view of the game's ladder. */
function progress({ shortestLength = 0, remainingLength = 0 }) {
  if (remainingLength === 0) {
    return "There is no way on from here.";
  }
  if (remainingLength === 1) {
    game.state = "won";
    return `Solved in ${moves(game.words.length)}! The best is ${moves(shortestLength)}.`;
  }
  const left = moves(remainingLength);
  return game.words.length === 1 ? `It can be done in ${left}.` : `${left} to go, at best.`;
}

/**
 * Judges the ladder with `next` added. The list may have changed since the ladder was played, and
 * then this cuts it back and throws the reason.
 * @param {string[]} next
 */
async function judge(...next) {
  const judged = await check({ ...game, words: [...game.words, ...next] });
  const [lost] = game.words.splice(judged.legalCount);
  if (lost !== undefined) {
    game.state = "playing";
    const last = game.words.at(-1);
    throw new Error(`“${lost}” is no longer allowed, so you are back at “${last}”.`);
  }
  return judged;
}

async function newPuzzle() {
  input.value = "";
  game = { ...(await pickPuzzle()), state: "playing" };
  return progress(await judge());
}

/** @param {string} typed */
async function move(typed) {
  const last = game.words[game.words.length - 1];
  // The ladder to the typed word gives the list's spelling of it, or shows what is wrong with it.
  const [judged, { outcome, ladder = [] }] = await Promise.all([judge(typed), solve(last, typed)]);
  if (judged.legalCount > game.words.length) {
    game.words.push(ladder[1] ?? typed);
    return progress(judged);
  }
  let fault = `changes more than one letter of “${last}”`;
  if (outcome === "OUTCOME_LENGTHS_DIFFER") {
    fault = `is not the same length as “${last}”`;
  } else if (ladder.length === 1) {
    fault = "is the word that you are already on";
  } else if (judged.verdict === "VERDICT_NOT_IN_LIST") {
    fault = "is not in the word list";
  }
  throw new Error(`“${typed}” ${fault}.`);
}

// The box is emptied at once, so that the player can type on. A word that fails is put back.
async function play() {
  const typed = input.value.trim();
  input.value = "";
  try {
    return await move(typed);
  } catch (error) {
    if (input.value === "") {
      input.value = typed;
      input.select();
    }
    throw error;
  }
}

async function hint() {
  const [judged, common] = await Promise.all([judge(), commonHint(game)]);
  const word = common ?? judged.hints?.[0];
  return word ? `Try “${word}”.` : progress(judged);
}

function undo() {
  return game.words.length > 1 ? `Took back “${game.words.pop()}”.` : "There is no move to undo.";
}

async function showSolution() {
  const { solution } = await check({ ...game, words: game.words.slice(0, 1) });
  game.state = game.state === "won" ? "won" : "given up";
  return solution ? `One solution: ${solution.join(" → ")}.` : "There is no solution any more.";
}

async function start() {
  try {
    const saved = JSON.parse(localStorage[STORAGE_KEY]);
    game = saved.words.length > 0 ? saved : game;
  } catch {
    // There is no saved game, or the browser bars storage.
  }
  if (game.state === "none") {
    return newPuzzle();
  }
  return game.state === "given up" ? showSolution() : progress(await judge());
}

function save() {
  try {
    localStorage[STORAGE_KEY] = JSON.stringify(game);
  } catch {
    // Without storage, the game lasts until the page is left.
  }
}

// Words reach the page only as `textContent`, so that none is ever read as HTML.
function draw() {
  const { words, end, state } = game;
  if (state !== "none") {
    element("goal").textContent = `Turn “${words[0]}” into “${end}”, one letter at a time.`;
  }
  const rungs = words.map((textContent) =>
    Object.assign(document.createElement("li"), { textContent }),
  );
  element("ladder").replaceChildren(...rungs);
  element("ladder").scrollTop = element("ladder").scrollHeight;
  for (const id of ["word", "play", "hint", "undo"]) {
    element(id).disabled = state !== "playing";
  }
  element("solution").disabled = state === "none";
  // At the end, no button has the focus, so that one Enter too many does nothing. On a touch screen,
  // the keyboard would come up over the button that was just tapped.
  if (state !== "playing") {
    element("message").focus();
  } else if (!matchMedia("(pointer: coarse)").matches) {
    input.focus();
  }
}

/**
 * Runs one action at a time, so that no word is played twice and no reply lands in another game.
 * @param {() => string | Promise<string>} action
 */
async function act(action) {
  if (document.body.ariaBusy === "true") {
    return;
  }
  document.body.ariaBusy = "true";
  try {
    element("message").textContent = await action();
  } catch (error) {
    element("message").textContent = /** @type {Error} */ (error).message;
  }
  document.body.ariaBusy = "false";
  save();
  draw();
}

element("move").addEventListener("submit", (event) => {
  event.preventDefault();
  if (input.value.trim() !== "") {
    act(play);
  }
});
element("hint").addEventListener("click", () => act(hint));
element("undo").addEventListener("click", () => act(undo));
element("solution").addEventListener("click", () => act(showSolution));
element("new").addEventListener("click", () => act(newPuzzle));
act(start);
