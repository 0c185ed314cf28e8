// Drives headless Chromium. `.ci/clients web` starts the server, and serves examples/web from an
// origin that the server has named and from one that it has not.

import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { chromium } from "playwright-core";

const { SERVER, NAMED, STRANGER, CHROMIUM } = process.env;
const PHONE = { width: 320, height: 568 };
const TOUCH = { hasTouch: true, isMobile: true };

const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-quic"] });
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
after(() => browser.close());

/** `prepare` is given the page before it loads. */
async function open(origin, list = "english", { prepare, ...options } = {}) {
  const context = await browser.newContext({ viewport: PHONE, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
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

/** Opens a game that an earlier visit has stored. */
async function openPuzzle(list, begin, end, options) {
  const game = { words: [begin], end, fairRarity: 20, state: "playing" };
  const localStorage = [{ name: `wordladder ${SERVER} ${list}`, value: JSON.stringify(game) }];
  const storageState = { origins: [{ origin: NAMED, localStorage }] };
  const page = await open(NAMED, list, { storageState, ...options });
  await said(page);
  return page;
}

const openColdToWarm = (list = "english", options = {}) =>
  openPuzzle(list, "cold", "warm", options);

/** Saves a list of just these words, with the rules of another. */
const saveList = (saveAs, rulesOf, add, rarities) =>
  call("EditWordList", { wordList: rulesOf, maxRarity: 0, add, rarities, saveAs, replace: true });

/** What the page says once its action is done. */
async function said(page) {
  await page.waitForSelector("body[aria-busy=false]");
  return page.getByRole("status").textContent();
}

/** Types each word with Enter, and waits for no reply. */
async function enter(page, words) {
  for (const word of words) {
    await page.keyboard.type(word);
    await page.keyboard.press("Enter");
  }
}

async function play(page, word) {
  await enter(page, [word]);
  return said(page);
}

/** Stands for a slow link: no move is judged until the result is called. */
async function holdReplies(page) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/CheckLadder", (route) => released.then(() => route.continue()));
  return release;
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
  const [, word] = (await press(page, "Hint")).match(/^(?:Try|Go back to) “(.+)”/);
  return play(page, word);
}

test("a game is played to its end by keyboard, at a phone's width", async () => {
  const page = await open(NAMED);
  assert.equal(await said(page), "It can be done in 4 moves with common words.");
  const [, begin, end] = (await page.locator("#goal").textContent()).match(/“(.+)” into “(.+)”/);

  assert.match(await play(page, "q".repeat(200)), /is not in the word list/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
  assert.match(await play(page, end), new RegExp(`^“${end}” is not one move from “${begin}”`));
  assert.equal(await playHint(page), "3 moves to go with common words.");
  assert.match(await press(page, "Undo"), /^Took back/);
  assert.deepEqual(await ladder(page), [begin]);

  for (const left of ["3 moves", "2 moves", "1 move"]) {
    assert.equal(await playHint(page), `${left} to go with common words.`);
  }
  assert.equal(await playHint(page), "Solved in 4 moves! Par is 4 moves with common words.");
  await page.keyboard.press("Enter");
  assert.match(await said(page), /^Solved/);
  assert.equal((await ladder(page)).at(-1), end);

  assert.equal(await press(page, "New puzzle"), "It can be done in 4 moves with common words.");
  const [next] = await ladder(page);
  assert.match(await press(page, "Solution"), new RegExp(`: ${next}( → \\w+){4}$`));
});

test("each refusal says what is wrong, and a word is shown as the list spells it", async () => {
  const page = await openColdToWarm();
  for (const word of ["colds", "card", "Cold"]) {
    const refusal = `“${word}” is not one move from “cold”. Replace just one letter.`;
    assert.equal(await play(page, word), refusal);
  }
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
  assert.match(await playByTouch(page, "w".repeat(40)), /not in the word list/);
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
  assert.equal(await said(page), "3 moves to go with common words.");
  for (const word of ["card", "ward", "warm"]) {
    await play(page, word);
  }
  await page.reload();
  assert.match(await said(page), /^Solved in 4 moves/);
  assert.equal((await ladder(page)).join(" "), "cold cord card ward warm");
});

test("hints keep to common words after a stray, and take the moves that were promised", async () => {
  // From "bold", the short way is through the rare "wold". No common word leads on from "golf".
  for (const [strays, left, hint] of [
    [["bold"], 5, "Go back to “cold”."],
    [["gold", "golf"], 6, "Go back to “gold”."],
  ]) {
    const page = await openColdToWarm("stray");
    for (const word of strays) {
      await play(page, word);
    }
    assert.equal(await said(page), `${left} moves to go with common words.`);
    assert.equal(await press(page, "Hint"), hint);
    for (let move = 0; move < left; move++) {
      await playHint(page);
    }
    assert.match(await said(page), /^Solved/);
    assert(!(await ladder(page)).includes("wold"));
  }
});

test("a move, a refusal and a hint each take one call", async () => {
  const page = await openColdToWarm();
  const calls = [];
  page.on("request", (request) => calls.push(request.url().split("/").at(-1)));
  await play(page, "cord");
  await press(page, "Hint");
  await play(page, "warm");
  assert.deepEqual(calls, Array(3).fill("CheckLadder"));
});

for (const [name, ending] of [
  ["New puzzle", /^It can be done/],
  ["Solution", /^One solution: cold/],
]) {
  test(`${name} asks before it ends a game that has moves`, async () => {
    const page = await openColdToWarm("english", TOUCH);
    const questions = [];
    page.on("dialog", (dialog) =>
      questions.push(dialog.message()) === 1 ? dialog.dismiss() : dialog.accept(),
    );
    for (const word of ["cord", "card", "ward"]) {
      await playByTouch(page, word);
    }
    const button = page.getByRole("button", { name });
    await button.tap();
    assert.equal(await said(page), "1 move to go with common words.");
    await page.reload();
    assert.equal(await said(page), "1 move to go with common words.");
    assert.deepEqual(await ladder(page), ["cold", "cord", "card", "ward"]);

    // After the player has agreed, there is nothing left to ask about.
    for (const _ of [1, 2]) {
      await button.tap();
      assert.match(await said(page), ending);
      assert.equal(questions.length, 2);
    }
  });
}

async function openSecondTab(first) {
  const second = await first.context().newPage();
  await second.goto(first.url());
  await said(second);
  return second;
}

const hasRungs = (page, count) => page.locator(`li:nth-child(${count}):last-child`).waitFor();

test("a game that is played in a second tab is shown in the first, and kept", async () => {
  const first = await openColdToWarm();
  const second = await openSecondTab(first);
  await play(second, "cord");
  await play(second, "card");
  await hasRungs(first, 3);
  assert.equal(await press(first, "Hint"), "Try “ward”.");
  await second.reload();
  assert.equal(await said(second), "2 moves to go with common words.");
});

test("a slow reply in the first tab does not overwrite the second tab's game", async () => {
  const first = await openColdToWarm();
  const second = await openSecondTab(first);
  const release = await holdReplies(first);
  await enter(first, ["bold"]);
  await play(second, "cord");
  await play(second, "card");
  release();
  await hasRungs(first, 3);
  await said(first);
  await second.reload();
  await said(second);
  assert.deepEqual(await ladder(second), ["cold", "cord", "card"]);
});

test("a game is played with damaged storage, and with none", async () => {
  const page = await openColdToWarm();
  await page.evaluate(() => localStorage.setItem(localStorage.key(0), "{"));
  await play(page, "cord");
  await page.reload();
  assert.equal(await said(page), "3 moves to go with common words.");

  const bar = () => Object.defineProperty(window, "localStorage", { get: () => null });
  const barred = await open(NAMED, "english", { prepare: (page) => page.addInitScript(bar) });
  await said(barred);
  assert.equal(await playHint(barred), "3 moves to go with common words.");
});

test("on a slow link, each word that is entered is a move, and typing goes on", async () => {
  const page = await openColdToWarm();
  const release = await holdReplies(page);
  await enter(page, ["cord", "", "word", "wore"]);
  await page.keyboard.type("wa");
  await page.getByRole("progressbar").waitFor();
  release();
  await said(page);
  assert.deepEqual(await ladder(page), ["cold", "cord", "word", "wore"]);
  assert.equal(await page.getByRole("textbox").inputValue(), "wa");
  await page.getByRole("progressbar").waitFor({ state: "hidden" });
});

test("on a slow link, no word is played after one that is refused, or after the win", async () => {
  const page = await openColdToWarm();
  let release = await holdReplies(page);
  await enter(page, ["cord", "carq", "word"]);
  release();
  assert.equal(await said(page), "“carq” is not in the word list. Not played: “carq”, “word”.");
  assert.equal(await page.getByRole("textbox").inputValue(), "carq");
  assert.deepEqual(await ladder(page), ["cold", "cord"]);

  release = await holdReplies(page);
  await enter(page, ["card", "ward", "warm", "worm"]);
  await page.getByRole("button", { name: "Undo" }).click();
  release();
  assert.match(await said(page), /^Solved in 4 moves/);
  assert.equal((await ladder(page)).length, 5);
});

test("a list of five-letter words has puzzles, even if its ladders are short", async () => {
  for (const [name, words, par] of [
    ["five", ["stone", "shone", "shine", "whine", "white"], 4],
    ["few", ["stone", "shone", "shine"], 2],
  ]) {
    await saveList(name, "english", words);
    assert.equal(await said(await open(NAMED, name)), `It can be done in ${par} moves.`);
  }
});

test("on a touch screen, the box keeps the focus through a tap on Play", async () => {
  const page = await openColdToWarm("english", TOUCH);
  const box = page.getByRole("textbox");
  await box.tap();
  await box.evaluate((input) => input.addEventListener("blur", () => input.classList.add("left")));
  for (const word of ["cord", "qqqq", "card"]) {
    await page.keyboard.type(word);
    await page.getByRole("button", { name: "Play" }).tap();
    await said(page);
  }
  assert.deepEqual(await ladder(page), ["cold", "cord", "card"]);
  assert.equal(await page.locator("input:focus:not(.left)").count(), 1);
});

test("a proxy's 502 loses neither the game nor the word", async () => {
  const page = await openColdToWarm();
  const headers = { "access-control-allow-origin": NAMED };
  const fail = (route) => route.fulfill({ status: 502, headers, body: "<h1>Bad Gateway</h1>" });
  await page.route("**/CheckLadder", fail, { times: 1 });
  assert.equal(await play(page, "cord"), "The server did not answer (HTTP 502). Try again.");
  assert.equal(await play(page, ""), "3 moves to go with common words.");
});

test("a list whose rarities are ranks has varied puzzles, in common words", async () => {
  // The top 20 words hold one puzzle. Most words are ranked in the hundreds, and those with a "z" last.
  const top = ["est", "et", "en", "un", "une"];
  const extend = (starts) => starts.flatMap((start) => [..."bcdfz"].map((last) => start + last));
  const rest = extend(extend(extend(extend([""]))));
  const ranks = rest.map((word, at) => (word.includes("z") ? 30_000 : 100) + at);
  await saveList("ranked", "french", [...top, ...rest], [0, 1, 2, 3, 4, ...ranks]);
  const page = await open(NAMED, "ranked");
  await said(page);
  const goals = new Set();
  for (let puzzle = 0; puzzle < 5; puzzle++) {
    await page.getByRole("button", { name: "New puzzle" }).press("Enter");
    assert.equal(await said(page), "It can be done in 4 moves with common words.");
    goals.add(await page.locator("#goal").textContent());
  }
  assert(goals.size > 2, [...goals].join(" "));
  assert.doesNotMatch([...goals].join(" "), /z/);
});

test("a puzzle has no one-letter word while there is another", async () => {
  await saveList(
    "letters",
    "french",
    "a at cat cart carts stone shone shine whine white".split(" "),
  );
  const page = await open(NAMED, "letters");
  for (let puzzle = 0; puzzle < 5; puzzle++) {
    await said(page);
    assert.match(await page.locator("#goal").textContent(), /stone/);
    await page.getByRole("button", { name: "New puzzle" }).press("Enter");
  }
});

test("the rules are the list's, also after it is replaced", async () => {
  await saveList("rules", "french", ["est", "et", "en", "un", "une"]);
  const page = await openPuzzle("rules", "est", "une");
  let rules = "Replace, add or drop just one letter.";
  assert.equal(await page.locator("#rules").textContent(), rules);
  assert.equal(await play(page, "un"), `“un” is not one move from “est”. ${rules}`);

  await saveList("rules", "sounds", ["est", "une", "k ae t"]);
  rules = "Replace just one letter, or rearrange the letters. Put a space between letters.";
  assert.equal(await play(page, "k ae t"), `“k ae t” is not one move from “est”. ${rules}`);
  assert.equal(await page.locator("#rules").textContent(), rules);
});

test("words are shown in the list's spellings, however they were typed or stored", async () => {
  await saveList("spelled", "french", ["été", "ôté", "ôta", "Éta"]);
  const page = await openPuzzle("spelled", "ete", "ota");
  assert.equal(await page.locator("#goal").textContent(), "Turn “été” into “ôta”.");
  await play(page, "OTE");
  assert.deepEqual(await ladder(page), ["été", "ôté"]);

  await call("EditWordList", { wordList: "spelled", removeSpellings: ["ôté"], add: ["ôte"] });
  assert.match(await play(page, "ota"), /^Solved in 2 moves/);
  assert.deepEqual(await ladder(page), ["été", "ôte", "ôta"]);
});

test("words that a frozen server never judged are named, and the first is kept", async () => {
  const page = await openColdToWarm();
  const box = page.getByRole("textbox");
  await holdReplies(page);
  // The test says when the time is up, so that it need not wait.
  await page.evaluate(() => {
    AbortSignal.timeout = () => {
      const timer = new AbortController();
      window.timeOut = () => timer.abort(new DOMException("", "TimeoutError"));
      return timer.signal;
    };
  });
  await enter(page, ["cord", "card"]);
  await page.evaluate("timeOut()");
  assert.equal(await said(page), "No reply came. Try again. Not played: “cord”, “card”.");
  assert.equal(await box.inputValue(), "cord");

  // A word that waited behind a hint cannot go back in a box that is being typed in.
  await box.clear();
  await page.getByRole("button", { name: "Hint" }).click();
  await box.focus();
  await enter(page, ["word"]);
  await page.keyboard.type("wa");
  await page.evaluate("timeOut()");
  assert.equal(await said(page), "No reply came. Try again. Not played: “word”.");
  assert.equal(await box.inputValue(), "wa");
});

/** Whether all of it is on the screen, and none is scrolled out of its container. */
const isInView = (locator) =>
  locator.evaluate(
    (element) =>
      new Promise((resolve) => {
        const report = ([seen]) =>
          resolve(seen.intersectionRatio > 0.95 && element.offsetHeight > 0);
        new IntersectionObserver(report).observe(element);
      }),
  );

test("the goal, the last word and the box stay in view, sideways and with large text", async () => {
  const page = await openColdToWarm("english", TOUCH);
  for (const word of "bold bolt boat coat goat moat".split(" ")) {
    await playByTouch(page, word);
  }
  await playByTouch(page, "warm");
  const sideways = { width: PHONE.height, height: PHONE.width };
  for (const [viewport, textSize] of [
    [sideways, "100%"],
    [{ ...sideways, height: 160 }, "100%"], // The keyboard is up.
    [PHONE, "200%"],
    [sideways, "200%"],
  ]) {
    await page.setViewportSize(viewport);
    await page.addStyleTag({ content: `:root { font-size: ${textSize} }` });
    for (const part of ["#goal", "li:last-child", "#message", "#word"]) {
      assert(await isInView(page.locator(part)), `${part}: ${viewport.height} px, ${textSize}`);
    }
  }
});

test("a count says that it keeps to common words only if the list has rare ones", async () => {
  const page = await openColdToWarm("stray");
  assert.equal(await play(page, "bold"), "5 moves to go with common words.");
  await play(page, "wold");
  assert.equal(await play(page, "word"), "2 moves to go with common words.");

  await saveList("unranked", "english", ["cold", "cord", "card", "ward", "warm"]);
  assert.equal(await said(await open(NAMED, "unranked")), "It can be done in 4 moves.");
});

test("words, arrows and the ladder follow the direction of the list's script", async () => {
  const viewport = { width: 640, height: 480 };
  const lefts = (words) => words.map((word) => word.getBoundingClientRect().left);
  for (const [words, arrow, direction] of [
    [["שיר", "קיר", "קור"], "←", "rtl"],
    [["aא", "בא", "בג"], "→", "ltr"],
  ]) {
    await saveList("script", "english", words);
    const page = await openPuzzle("script", words[0], words[2], { viewport });
    const shown = page.getByRole("status").locator("bdi:not(:has(bdi))");
    assert.equal(await page.locator(`#ladder:dir(${direction})`).count(), 1);

    // In an English sentence, words keep their order from left to right.
    const release = await holdReplies(page);
    await enter(page, ["אא", "בב"]);
    release();
    assert.match(await said(page), /Not played: “אא”, “בב”/);
    const [first, second] = (await shown.evaluateAll(lefts)).slice(1);
    assert(first < second);

    assert.equal(await press(page, "Solution"), `One solution: ${words.join(` ${arrow} `)}`);
    const [begin, middle, end] = await shown.evaluateAll(lefts);
    assert(arrow === "←" ? begin > middle && middle > end : begin < middle && middle < end);
  }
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
  page.on("dialog", (dialog) => dialog.accept());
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
