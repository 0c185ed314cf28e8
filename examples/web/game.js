// A word ladder game. Each action changes `game`, and returns what to tell the player.

import { check, pickPuzzle, server, wordList } from "./server.js";

const STORAGE_KEY = `wordladder ${server} ${wordList}`;

/** @type {import("./server.js").Ladder & { state: "playing" | "won" | "given up" | "none" }} */
let game = { words: [], end: "", fairRarity: 0, state: "none" };
// The stored game, as this tab last saw it.
let seen = "";
/** @type {(() => string | Promise<string>)[]} The running action, and those that wait for it. */
const actions = [];

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const input = element("word");

/** @param {number} length The words in a ladder, which has one move fewer. */
const moves = (length) => (length === 2 ? "1 move" : `${length - 1} moves`);

/** @param {import("./server.js").Check} judged The server's view of the game's ladder. */
function progress({ shortestLength = 0, remainingLength = 0 }) {
  if (remainingLength === 1) {
    game.state = "won";
    return `Solved in ${moves(game.words.length)}! Par is ${moves(shortestLength)}.`;
  }
  const left = moves(remainingLength);
  const way = game.words.length === 1 ? `It can be done in ${left}.` : `${left} to go.`;
  return remainingLength === 0 ? "There is no way on from here." : way;
}

/** @param {string[]} next Added to the ladder. If the list has lost a word, this cuts it back. */
async function judge(...next) {
  const judged = await check({ ...game, words: [...game.words, ...next] });
  const [lost] = game.words.splice(judged.legalCount);
  if (lost !== undefined) {
    game.state = "playing";
    throw new Error(`“${lost}” is no longer allowed, so you are back at “${game.words.at(-1)}”.`);
  }
  return judged;
}

/** @param {string} typed If it fails, it is put back in the box. */
async function play(typed) {
  try {
    const judged = await judge(typed);
    if (judged.legalCount > game.words.length) {
      // The solution starts with the word as the list spells it.
      game.words.push(judged.solution?.[0] ?? typed);
      return progress(judged);
    }
    const illegal = `is not one move from “${game.words.at(-1)}”. Replace just one letter`;
    const fault = judged.verdict === "VERDICT_NOT_IN_LIST" ? "is not in the word list" : illegal;
    throw new Error(`“${typed}” ${fault}.`);
  } catch (error) {
    if (input.value === "") {
      input.value = typed;
      input.select();
    }
    throw error;
  }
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
  return solution ? `One solution: ${solution.join(" → ")}.` : "There is no solution any more.";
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

/** @param {(typeof actions)[0]} action Waits its turn. A failure drops the actions behind it. */
async function act(action) {
  if (actions.push(action) > 1) {
    return;
  }
  document.body.ariaBusy = "true";
  for (; actions.length > 0; actions.shift()) {
    sync();
    try {
      element("message").textContent = await actions[0]();
    } catch (error) {
      element("message").textContent = /** @type {Error} */ (error).message;
      actions.length = 0;
    }
    sync();
    draw();
  }
  document.body.ariaBusy = "false";
}

/** @param {(typeof actions)[0]} action Skipped if the game has ended by its turn. */
const actInPlay = (action) => act(() => (game.state === "playing" ? action() : resume()));

element("move").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = input.value.trim();
  input.value = "";
  input.focus();
  if (typed !== "") {
    actInPlay(() => play(typed));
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
