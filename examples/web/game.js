// A word ladder game. Each action changes `game`, and returns what to tell the player.

import { ANY_RARITY, check, list, pickPuzzle, server, wordList } from "./server.js";
import { create, describeRules, isolateWords, joinByArrows, quoteAll } from "./text.js";

const STORAGE_KEY = `wordladder ${server} ${wordList}`;

/** @type {import("./server.js").Ladder & { state: "playing" | "won" | "given up" | "none" }} */
let game = { words: [], end: "", fairRarity: 0, state: "none" };
// The stored game, as this tab last saw it.
let seen = "";
/** @typedef {string | (string | Node)[]} Message */
/** @typedef {() => Message | Promise<Message>} Action */
/** @type {{ action: Action, typed?: string }[]} The running action, and those that wait for it. */
const actions = [];

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const input = element("word");

/** @param {number} length The words in a ladder, which has one move fewer. */
const moves = (length) => (length === 2 ? "1 move" : `${length - 1} moves`);

/** @param {import("./server.js").Check} judged The server's view of the game's ladder. */
function progress({ shortestLength = 0, remainingLength = 0 }) {
  // Par and the count leave out rare words, with which a player may do better.
  const limit = game.fairRarity === ANY_RARITY ? "" : " with common words";
  if (remainingLength === 1) {
    game.state = "won";
    return `Solved in ${moves(game.words.length)}! Par is ${moves(shortestLength)}${limit}.`;
  }
  const left = moves(remainingLength);
  const way = game.words.length === 1 ? `It can be done in ${left}` : `${left} to go`;
  return remainingLength === 0 ? "There is no way on from here." : `${way}${limit}.`;
}

/**
 * Makes the ladder what the server accepts of it, as the list spells it. If the list has lost a
 * word, this cuts the ladder back.
 * @param {string[]} next Added to the ladder.
 */
async function judge(...next) {
  const judged = await check({ ...game, words: [...game.words, ...next] });
  const lost = game.words[judged.played.length];
  game.words = judged.played;
  game.end = judged.solution?.at(-1) ?? game.end;
  if (lost !== undefined) {
    game.state = "playing";
    throw new Error(`“${lost}” is no longer allowed, so you are back at “${game.words.at(-1)}”.`);
  }
  return judged;
}

/** @param {string} typed */
async function play(typed) {
  const judged = await judge(typed);
  if (judged.verdict === "VERDICT_NOT_IN_LIST") {
    throw new Error(`“${typed}” is not in the word list.`);
  }
  if (judged.verdict === "VERDICT_ILLEGAL_MOVE") {
    throw new Error(
      `“${typed}” is not one move from “${game.words.at(-1)}”. ${describeRules(list)}`,
    );
  }
  return progress(judged);
}

async function hint() {
  const judged = await judge();
  const [word] = judged.hints ?? [];
  return word ? `${game.words.includes(word) ? "Go back to" : "Try"} “${word}”.` : progress(judged);
}

function undo() {
  return game.words.length > 1 ? `Took back “${game.words.pop()}”.` : "There is no move to undo.";
}

/** @param {string} question Asked only if there are moves to lose. */
const mayEnd = (question) => game.state !== "playing" || game.words.length < 2 || confirm(question);

async function newPuzzle() {
  if (mayEnd("Leave this puzzle, and start a new one?")) {
    input.value = "";
    game = { ...(await pickPuzzle()), state: "playing" };
  }
  return progress(await judge());
}

async function showSolution() {
  if (!mayEnd("Give up, and see a solution?")) {
    return progress(await judge());
  }
  const { solution } = await check({ ...game, words: game.words.slice(0, 1) });
  game.state = game.state === "won" ? "won" : "given up";
  return solution ? ["One solution: ", joinByArrows(solution)] : "There is no solution any more.";
}

async function resume() {
  if (game.state === "none") {
    return newPuzzle();
  }
  return game.state === "given up" ? showSolution() : progress(await judge());
}

// Stores the game, unless another tab or an earlier visit has stored one, which then replaces it.
function sync() {
  try {
    const isNewer = (localStorage[STORAGE_KEY] ?? "") !== seen;
    if (!isNewer) {
      localStorage[STORAGE_KEY] = JSON.stringify(game);
    }
    seen = localStorage[STORAGE_KEY] ?? "";
    const stored = JSON.parse(seen);
    game = stored.words.length > 0 ? stored : game;
  } catch {
    // If the browser bars storage, the game lasts until the page is left.
  }
}

/** @type {(id: string, message: Message) => void} */
const say = (id, message) =>
  element(id).replaceChildren(...(typeof message === "string" ? isolateWords(message) : message));

function draw() {
  const { words, end, state } = game;
  say("goal", state === "none" ? "" : `Turn “${words[0]}” into “${end}”.`);
  say("rules", list.version ? describeRules(list) : "");
  element("ladder").replaceChildren(...words.map((word) => create("li", word)));
  element("message").scrollTop = 0;
  element("board").scrollTop = element("board").scrollHeight;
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

// Drops the action that failed, and those behind it. The first word among them goes back in the box
// if that is empty. Returns a sentence that names the words, unless the box shows them all.
function dropActions() {
  const words = actions.splice(0).flatMap(({ typed }) => typed ?? []);
  if (words.length > 0 && input.value === "") {
    input.value = words[0];
    input.select();
  }
  return words.every((word) => word === input.value) ? "" : ` Not played: ${quoteAll(words)}.`;
}

/**
 * @param {Action} action Waits its turn.
 * @param {string} [typed] The word that it plays.
 */
async function act(action, typed) {
  if (actions.push({ action, typed }) > 1) {
    return;
  }
  document.body.ariaBusy = "true";
  for (; actions.length > 0; actions.shift()) {
    sync();
    try {
      say("message", await actions[0].action());
    } catch (error) {
      say("message", /** @type {Error} */ (error).message + dropActions());
    }
    sync();
    draw();
  }
  document.body.ariaBusy = "false";
}

/** @type {typeof act} Skips the action if the game has ended by its turn. */
const actInPlay = (action, typed) =>
  act(() => (game.state === "playing" ? action() : resume()), typed);

element("move").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = input.value.trim();
  input.value = "";
  input.focus();
  if (typed !== "") {
    actInPlay(() => play(typed), typed);
  }
});
// If Play took the focus even for a moment, a phone's keyboard would close.
element("play").addEventListener("mousedown", (event) => event.preventDefault());
element("hint").addEventListener("click", () => actInPlay(hint));
element("undo").addEventListener("click", () => actInPlay(undo));
element("solution").addEventListener("click", () => act(showSolution));
element("new").addEventListener("click", () => act(newPuzzle));
addEventListener("storage", ({ key }) => key === STORAGE_KEY && act(resume));
act(resume);
