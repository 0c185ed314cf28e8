// Drives headless Chromium. `.ci/clients web` starts the server, and serves examples/web from an
// origin that the server has named and from one that it has not.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { SERVER, NAMED, STRANGER, CHROMIUM } = process.env;
const PHONE = { width: 320, height: 568 };
const TOUCH = { hasTouch: true, isMobile: true };

const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-quic"] });
after(() => browser.close());

/** `prepare` is given the page before it loads. */
async function open(origin, list = "english", { prepare, ...options } = {}) {
  const page = await browser.newPage({ viewport: PHONE, ...options });
  page.setDefaultTimeout(60_000);
  await prepare?.(page);
  await page.goto(`${origin}/?${new URLSearchParams({ server: SERVER, list })}`);
  return page;
}

async function call(rpc, request) {
  const response = await fetch(`${SERVER}/wordladder.v1.WordLadderService/${rpc}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  assert(response.ok, rpc);
  return response.json();
}

/** Opens a game whose puzzle is from "cold" to "warm". Every other reply is the server's. */
async function openColdToWarm(list, options) {
  const json = { puzzles: [{ solution: ["cold", "cord", "card", "ward", "warm"] }] };
  const headers = { "access-control-allow-origin": NAMED };
  const prepare = (page) =>
    page.route("**/GeneratePuzzles", (route) => route.fulfill({ json, headers }), { times: 1 });
  const page = await open(NAMED, list, { prepare, ...options });
  await said(page);
  return page;
}

/** What the page says once its action is done. */
async function said(page) {
  await page.waitForSelector("body[aria-busy=false]");
  return page.getByRole("status").textContent();
}

async function play(page, word) {
  await page.keyboard.type(word);
  await page.keyboard.press("Enter");
  return said(page);
}

async function playByTouch(page, word) {
  await page.getByRole("textbox").fill(word);
  await page.getByRole("button", { name: "Play" }).tap();
  return said(page);
}

/** Reaches a button with the Tab key, and presses it. */
async function press(page, name) {
  for (let tabs = 0; (await page.locator(":focus").textContent()) !== name; tabs++) {
    assert(tabs < 8, `the keyboard does not reach ${name}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  return said(page);
}

const ladder = (page) => page.getByRole("listitem").allTextContents();

async function playHint(page) {
  const [, word] = (await press(page, "Hint")).match(/^Try “(.+)”/);
  return play(page, word);
}

test("a game is played to its end by keyboard, at a phone's width", async () => {
  const page = await open(NAMED);
  assert.equal(await said(page), "It can be done in 4 moves.");
  const [, begin, end] = (await page.locator("#goal").textContent()).match(/“(.+)” into “(.+)”/);

  assert.match(await play(page, "q".repeat(200)), /is not the same length/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
  assert.equal(await play(page, end), `“${end}” changes more than one letter of “${begin}”.`);
  assert.equal(await playHint(page), "3 moves to go, at best.");
  assert.match(await press(page, "Undo"), /^Took back/);
  assert.deepEqual(await ladder(page), [begin]);

  for (const left of ["3 moves", "2 moves", "1 move"]) {
    assert.equal(await playHint(page), `${left} to go, at best.`);
  }
  assert.equal(await playHint(page), "Solved in 4 moves! The best is 4 moves.");
  await page.keyboard.press("Enter");
  assert.match(await said(page), /^Solved/);
  assert.equal((await ladder(page)).at(-1), end);

  assert.equal(await press(page, "New puzzle"), "It can be done in 4 moves.");
  const [next] = await ladder(page);
  assert.match(await press(page, "Solution"), new RegExp(`: ${next}( → \\w{4}){4}\\.$`));
});

test("each refusal says what is wrong, and a word is shown as the list spells it", async () => {
  const page = await openColdToWarm();
  assert.equal(await play(page, "colds"), "“colds” is not the same length as “cold”.");
  assert.equal(await play(page, "card"), "“card” changes more than one letter of “cold”.");
  assert.equal(await play(page, "Cold"), "“Cold” is the word that you are already on.");
  assert.equal(await play(page, "colq"), "“colq” is not in the word list.");
  await play(page, "CORD");
  assert.deepEqual(await ladder(page), ["cold", "cord"]);
});

test("on a touch screen, the buttons stay in place and the message stays in view", async () => {
  const page = await openColdToWarm("english", TOUCH);
  const undo = page.getByRole("button", { name: "Undo" });
  const place = await undo.boundingBox();
  const words = "bold bolt boat coat goat moat meat beat seat heat neat feat".split(" ");
  for (const word of words) {
    await playByTouch(page, word);
  }
  assert.match(await playByTouch(page, "w".repeat(40)), /same length/);
  for (const shown of [page.getByRole("status"), page.getByRole("listitem").last(), undo]) {
    const { y, height } = await shown.boundingBox();
    assert(y >= 0 && y + height <= PHONE.height, `${shown} is at ${y}`);
  }
  for (const word of ["feat", "neat"]) {
    await page.touchscreen.tap(place.x + 5, place.y + 5);
    assert.equal(await said(page), `Took back “${word}”.`);
  }
  assert.deepEqual(await undo.boundingBox(), place);
});

test("a reload keeps the game, and a win", async () => {
  const page = await openColdToWarm();
  await play(page, "cord");
  await page.reload();
  assert.equal(await said(page), "3 moves to go, at best.");
  for (const word of ["card", "ward", "warm"]) {
    await play(page, word);
  }
  await page.reload();
  assert.match(await said(page), /^Solved in 4 moves/);
  assert.equal((await ladder(page)).join(" "), "cold cord card ward warm");
});

test("hints keep to common words after a stray, even by a longer way", async () => {
  // From "bold", the short way is through the rare "wold".
  const page = await openColdToWarm("stray");
  assert.equal(await play(page, "bold"), "4 moves to go, at best.");
  while (!(await playHint(page)).startsWith("Solved")) {
    assert((await ladder(page)).length < 10, "the hints go round in circles");
  }
  assert(!(await ladder(page)).includes("wold"));

  // No common word leads on from "golf".
  const cornered = await openColdToWarm("stray");
  await play(cornered, "gold");
  await play(cornered, "golf");
  assert.equal(await press(cornered, "Hint"), "Try “gold”.");
});

test("a slow reply shows as busy, keeps what is typed, and makes one move", async () => {
  const page = await openColdToWarm();
  const replies = [];
  await page.route("**/CheckLadder", (route) => replies.push(route));
  for (const typed of ["cord", "cord", ""]) {
    await page.keyboard.type(typed);
    await page.keyboard.press("Enter");
  }
  await page.getByRole("textbox").fill("car");
  await page.getByRole("progressbar").waitFor();
  assert.equal(replies.length, 1);
  await replies[0].continue();
  await said(page);
  assert.deepEqual(await ladder(page), ["cold", "cord"]);
  assert.equal(await page.getByRole("textbox").inputValue(), "car");
  await page.getByRole("progressbar").waitFor({ state: "hidden" });
});

test("a proxy's 502 loses neither the game nor the word", async () => {
  const page = await openColdToWarm();
  const headers = { "access-control-allow-origin": NAMED };
  const fail = (route) => route.fulfill({ status: 502, headers, body: "<h1>Bad Gateway</h1>" });
  await page.route("**/CheckLadder", fail, { times: 1 });
  assert.equal(await play(page, "cord"), "The server did not answer (HTTP 502). Try again.");
  assert.equal(await play(page, ""), "3 moves to go, at best.");
});

test("a list whose rarities are ranks has puzzles", async () => {
  assert.equal(await said(await open(NAMED, "ranked")), "It can be done in 4 moves.");
});

test("a ladder is cut back when the list loses one of its words", async () => {
  await call("EditWordList", { wordList: "english", saveAs: "changing" });
  const page = await openColdToWarm("changing");
  await play(page, "cord");
  await play(page, "card");
  await call("EditWordList", { wordList: "changing", remove: ["cord"] });
  assert.equal(await play(page, "ward"), "“cord” is no longer allowed, so you are back at “cold”.");
  assert.deepEqual(await ladder(page), ["cold"]);

  await call("EditWordList", { wordList: "changing", remove: ["warm"] });
  assert.match(await press(page, "Hint"), /^The goal is no longer in the word list/);
});

test("words stay text", async () => {
  const page = await open(NAMED, "markup");
  await said(page);
  assert.equal(await play(page, "<hr>"), "“<hr>” is not in the word list.");
  await playHint(page);
  await playHint(page);
  assert.equal((await ladder(page))[2], "<b>y");
  assert.match(await press(page, "Solution"), /<a>x/);
  assert.equal(await page.locator("main :is(a, b, hr)").count(), 0);
});

test("errors are shown in words", async () => {
  assert.match(await said(await open(NAMED, "absent")), /there is no list named "absent"/);
  assert.match(await said(await open(STRANGER)), new RegExp(`--allow-origin ${STRANGER}`));
});

for (const transport of ["Connect JSON", "Connect binary", "gRPC-Web"]) {
  test(`the stock client calls over ${transport}`, async () => {
    const page = await open(NAMED);
    const { ladders, failure, stream } = await page.evaluate(
      async (given) => (await import("./stock-client.js")).tryCalls(...given),
      [transport, SERVER],
    );
    assert.deepEqual(ladders, Array(1000).fill("cold cord card ward warm"));
    assert.deepEqual([failure.code, failure.reason], ["NotFound", "LIST_NOT_FOUND"]);
    if (transport === "gRPC-Web") {
      assert.deepEqual(stream[0], ["cold"]);
      assert(stream[1].includes("cord"));
    } else {
      assert.equal(stream.code, "Unimplemented");
      assert.match(stream.message, /gRPC-Web/);
    }
  });
}
