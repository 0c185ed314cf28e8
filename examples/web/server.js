// The game's questions to a wordladder server, which need only `fetch`. The server keeps no state,
// so each question holds all that it needs.

// The page's address may name others, as in ?server=https://ladders.example&list=french.
const settings = new URLSearchParams(location.search);
export const server = (settings.get("server") ?? "http://127.0.0.1:50051").replace(/\/$/, "");
export const wordList = settings.get("list") ?? "english";

const TIMEOUT_MS = 10_000;
// A puzzle needs no word rarer than the first of these that gives one. In `english`, 20 means
// everyday words. The others are for a list whose rarities are ranks, and the last allows any word.
const FAIR_RARITIES = [20, 2000, 10_000, 50_000, 2 ** 32 - 1];

/**
 * `words` starts with the begin. `fairRarity` is the rarest that a hint should be.
 * @typedef {{ words: string[], end: string, fairRarity: number }} Ladder
 */

// JSON leaves out a field that is zero or empty.
/** @typedef {{ puzzles?: { solution: string[] }[] }} Puzzles */
/** @typedef {{ answers: { outcome: string, ladder?: string[] }[] }} Answers */
/**
 * @typedef {object} Check
 * @property {string} verdict
 * @property {number} legalCount
 * @property {number} [shortestLength]
 * @property {number} [remainingLength]
 * @property {string[]} [hints]
 * @property {string[]} [solution]
 */

/**
 * Calls one RPC. A failure is thrown, with a message for the player.
 * @param {string} rpc
 * @param {object} request
 * @returns {Promise<unknown>}
 */
async function call(rpc, request) {
  const response = await fetch(`${server}/wordladder.v1.WordLadderService/${rpc}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ wordList, ...request }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error) => {
    // A browser does not tell a page whether a server is down or has refused its origin.
    const advice = `Try again, or check that it runs with --allow-origin ${location.origin}.`;
    const isSlow = error.name === "TimeoutError";
    throw new Error(isSlow ? "No reply came. Try again." : `Cannot reach ${server}. ${advice}`);
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) {
    return reply;
  }
  if (reply?.details?.[0]?.debug?.reason === "END_NOT_IN_LIST") {
    throw new Error("The goal is no longer in the word list. Start a new puzzle.");
  }
  // A proxy's error page has no message for the player.
  const failure = `The server did not answer (HTTP ${response.status}). Try again.`;
  throw new Error(reply?.message ? `The server says: ${reply.message}.` : failure);
}

/** @returns {Promise<Ladder>} */
export async function pickPuzzle() {
  // The same seed gives the same puzzle, so a daily game would use the date.
  const [seed] = crypto.getRandomValues(new Uint32Array(1));
  const request = { letters: 4, ladderLength: 5, seed };
  for (const fairRarity of FAIR_RARITIES) {
    const reply = await call("GeneratePuzzles", { ...request, maxSolutionRarity: fairRarity });
    const solution = /** @type {Puzzles} */ (reply).puzzles?.[0].solution;
    if (solution) {
      return { words: [solution[0]], end: solution[solution.length - 1], fairRarity };
    }
  }
  throw new Error("This word list has no puzzle of four letters and four moves.");
}

/**
 * @param {Ladder} ladder
 * @param {number} [maxRarity] Leaves out rarer words, apart from the first and the end.
 */
export async function check({ words, end, fairRarity }, maxRarity) {
  const filter = { maxRarity };
  const reply = await call("CheckLadder", { words, end, filter, maxSolutionRarity: fairRarity });
  return /** @type {Check} */ (reply);
}

/**
 * The next word on the shortest ladder of common words, even if rare ones would be shorter.
 * @param {Ladder} ladder
 */
export async function commonHint(ladder) {
  const { hints } = await check({ ...ladder, words: ladder.words.slice(-1) }, ladder.fairRarity);
  return hints?.[0];
}

/**
 * The shortest ladder between two words, in the list's spelling, or why there is none.
 * @param {string} begin
 * @param {string} end
 */
export async function solve(begin, end) {
  return /** @type {Answers} */ (await call("Solve", { queries: [{ begin, end }] })).answers[0];
}
