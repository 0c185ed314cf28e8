// The game's questions to a wordladder server, which need only `fetch`. The server keeps no state,
// so each question holds all that it needs.

// The page's address may name others, as in ?server=https://ladders.example&list=french.
const settings = new URLSearchParams(location.search);
export const server = (settings.get("server") ?? "http://127.0.0.1:50051").replace(/\/$/, "");
export const wordList = settings.get("list") ?? "english";

const TIMEOUT_MS = 10_000;
// The limits on rarity that a puzzle may have, strictest first. Where rarities are levels, as in
// `english`, 20 means everyday words. The larger limits are for a list whose rarities are ranks.
const FAIR_RARITIES = [20, 35, 2000, 10_000, 50_000];
export const ANY_RARITY = 2 ** 32 - 1;
// How many puzzles are asked for at once, to see whether a limit leaves enough variety.
const SAMPLE_SIZE = 50;

/**
 * `words` starts with the begin. `fairRarity` is the rarest that par and hints may count on.
 * @typedef {{ words: string[], end: string, fairRarity: number }} Ladder
 */

// JSON leaves out a field that is zero or empty.
/**
 * @typedef {object} Check
 * @property {string} verdict
 * @property {string} version
 * @property {string[]} played
 * @property {number} [shortestLength]
 * @property {number} [remainingLength]
 * @property {string[]} [hints]
 * @property {string[]} [solution]
 */

/**
 * @typedef {object} WordList
 * @property {string} [version]
 * @property {{ addOrDropLetter?: boolean, anagram?: boolean, keepCase?: boolean }} [rules]
 * @property {{ letters?: string[], separator?: string }} [alphabet]
 */

/** @type {WordList} The list that last judged a ladder. */
export let list = {};

/**
 * Calls one RPC. A failure is thrown, with a message for the player.
 * @param {string} rpc
 * @param {object} request
 */
async function call(rpc, request) {
  const response = await fetch(`${server}/wordladder.v1.WordLadderService/${rpc}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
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

/**
 * Gives the solutions of some puzzles, no two of which share a begin or an end.
 * @param {{ ladderLength: number, seed: number }} request
 * @param {number} maxSolutionRarity
 * @returns {Promise<string[][]>}
 */
async function samplePuzzles(request, maxSolutionRarity) {
  const sample = { ...request, maxSolutionRarity, count: SAMPLE_SIZE, distinctWords: true };
  /** @type {{ puzzles?: { solution: string[] }[] }} */
  const { puzzles = [] } = await call("GeneratePuzzles", { wordList, ...sample });
  return puzzles.map(({ solution }) => solution);
}

/**
 * A list does not say what scale its rarities are on. So this takes the strictest limit whose
 * sample is at least half as large as the sample with no limit.
 * @param {{ ladderLength: number, seed: number }} request
 * @param {string[][]} unlimited
 */
async function limitRarity(request, unlimited) {
  for (const fairRarity of FAIR_RARITIES) {
    const fair = await samplePuzzles(request, fairRarity);
    // If a limit changes nothing, as in a list with no rarities, the game does without one.
    if (JSON.stringify(fair) === JSON.stringify(unlimited)) {
      break;
    }
    if (fair.length >= unlimited.length / 2) {
      return { solutions: fair, fairRarity };
    }
  }
  return { solutions: unlimited, fairRarity: ANY_RARITY };
}

/** @returns {Promise<Ladder>} A puzzle of four moves, or fewer if the list has none. */
export async function pickPuzzle() {
  // The same seed gives the same puzzle, so a daily game would use the date.
  const [seed] = crypto.getRandomValues(new Uint32Array(1));
  for (const ladderLength of [5, 4, 3]) {
    const unlimited = await samplePuzzles({ ladderLength, seed }, ANY_RARITY);
    if (unlimited.length > 0) {
      const { solutions, fairRarity } = await limitRarity({ ladderLength, seed }, unlimited);
      // Many lists count each letter as a word, and a ladder through those makes a poor puzzle.
      const solution = solutions.find((it) => it.every((word) => word.length > 1)) ?? solutions[0];
      return { words: [solution[0]], end: solution[ladderLength - 1], fairRarity };
    }
  }
  throw new Error("This word list has no puzzle of two moves or more.");
}

/**
 * One call gives the verdict, the words as the list spells them, par and the hints. The list's rules
 * are fetched only when its version is new.
 * @param {Ladder} ladder
 * @returns {Promise<Check>}
 */
export async function check({ words, end, fairRarity }) {
  const judged = await call("CheckLadder", { wordList, words, end, maxSolutionRarity: fairRarity });
  if (judged.version !== list.version) {
    list = (await call("GetWordList", { name: wordList })).wordList;
  }
  return judged;
}
