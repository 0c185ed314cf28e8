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
 * `words` starts with the begin. `fairRarity` is the rarest that par and hints may count on.
 * @typedef {{ words: string[], end: string, fairRarity: number }} Ladder
 */

// JSON leaves out a field that is zero or empty.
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

/** @returns {Promise<Ladder>} A puzzle of four moves, or fewer if the list has none. */
export async function pickPuzzle() {
  // The same seed gives the same puzzle, so a daily game would use the date.
  const [seed] = crypto.getRandomValues(new Uint32Array(1));
  for (const ladderLength of [5, 4, 3]) {
    for (const fairRarity of FAIR_RARITIES) {
      const request = { ladderLength, seed, maxSolutionRarity: fairRarity };
      const solution = (await call("GeneratePuzzles", request)).puzzles?.[0].solution;
      if (solution) {
        return { words: [solution[0]], end: solution[ladderLength - 1], fairRarity };
      }
    }
  }
  throw new Error("This word list has no puzzle of two moves or more.");
}

/** @type {(ladder: Ladder) => Promise<Check>} One call gives the verdict, par and the hints. */
export const check = ({ words, end, fairRarity }) =>
  call("CheckLadder", { words, end, maxSolutionRarity: fairRarity });
