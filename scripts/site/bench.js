// Times the page in Chromium, for scripts/bench/page.py. It prints each step's times in milliseconds, as JSON.
//
//   node scripts/site/bench.js open|hurry|use|examples RUNS [FILE]
//
// A step is timed inside the page, from its event until the answer is in the document and laid out. The wait for the
// display's next refresh is left out.

import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { launchOptions } from "./chromium.js";
import { serve } from "./serve.js";

/** @typedef {import("@playwright/test").Page} Page */

const READY = "[data-state=ready]";
const WARM_UP_MS = 4000;
const SETTLED = `${READY}:not(:has([data-counter]:not([data-value])))`;

const [job, runs, file = ""] = process.argv.slice(2);
/** @type {Record<string, number[]>} */
const times = {};

/** @type {Record<string, (page: Page) => Promise<void>>} */
const JOBS = {
  async open(page) {
    const [counters, bytecode] = await time(page, "change", () => openFile(page));
    record("counters", counters);
    record("bytecode", bytecode);
  },

  /** The same, but the worker gets no time to warm up. */
  hurry: (page) => step(page, "counters", "change", () => openFile(page)),

  async use(page) {
    await step(page, "The first compilation", "change", () => openFile(page));
    const functions = readFileSync(file, "utf8").match(/^define [^@]*@[\w.]+\(.*?^\}/gms) ?? [];
    const names = functions.sort((a, b) => a.length - b.length).map((text) => /@([\w.]+)/.exec(text)?.[1] ?? "");
    const [usual, largest] = [names[Math.floor(names.length * 0.75)] ?? "", names.at(-1) ?? ""];
    await choose(page, "Choosing a usual function", usual);
    await showTab(page, "Loops");
    await page.getByRole("textbox", { name: "LLVM IR" }).press("End");
    for (const n of [1, 2, 3, 4, 5]) {
      const line = `\n  %added.${n} = udiv i32 ptrtoint (ptr @${usual} to i32), 7`;
      await step(page, "An edit inside one function", "beforeinput", () => page.keyboard.insertText(line));
    }
    await expectSameAsFresh(page);
    await step(page, "Flipping a switch", "click", () => page.click("[name=divide]"));
    await step(page, "Pinning a comparison", "click", () => page.getByText("Pin to compare").click());
    await step(page, "Flipping a switch in a comparison", "click", () => page.click("[name=divide]"));
    await page.getByText("Pin to compare").click();
    await choose(page, `Choosing the largest function, ${largest}`, largest);
    for (const name of ["Loops", "Misses", "Passes", "Graph", "Bytecode"]) {
      await step(page, `Its ${name} tab`, "click", () => showTab(page, name));
    }
    await step(page, "A counter's sites", "click", () => page.click('[data-counter="isel.failures"]'));
    record("Scrolling its code by a screen", await page.locator(".listing").evaluate(scroll));
    record("Scrolling the editor by a screen", await page.locator(".cm-scroller").evaluate(scroll));
  },

  async examples(page) {
    for (const title of await page.locator("#examples .title").allTextContents()) {
      await page.getByRole("button", { name: "Examples" }).click();
      await page.locator("#examples").getByText(title).click();
      await page
        .locator(".cm-line", { hasText: /^\s*ret / })
        .first()
        .click();
      for (const name of ["divide", "divide", "fast-path", "fast-path"]) {
        // Coming back to the editor is no part of an edit.
        await page.locator(".cm-content").focus();
        await page.waitForTimeout(100);
        await step(page, `Edit: ${title}`, "keydown", () => page.keyboard.press("Space"));
        await step(page, `Switch: ${title}`, "click", () => page.click(`[name=${name}]`));
      }
    }
  },
};

const work = JOBS[job ?? ""];
if (!work) throw new Error(`the job is one of ${Object.keys(JOBS).join(", ")}`);
const { url, close } = await serve("dist");
for (let run = 0; run < Number(runs); run++) {
  // A new browser has compiled none of the WebAssembly.
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(300_000);
  await page.goto(url);
  const loaded = await page.waitForFunction((ready) => document.querySelector(ready) && performance.now(), READY);
  if (job === "examples") record("The first load, from loopback", Number(await loaded.jsonValue()));
  // A visitor takes longer than this to find a file, and the worker warms up meanwhile.
  if (job !== "hurry") await page.waitForTimeout(WARM_UP_MS);
  await work(page);
  await browser.close();
}
close();
console.log(JSON.stringify(times));

/**
 * @param {string} name
 * @param {number} milliseconds
 */
function record(name, milliseconds) {
  times[name] = [...(times[name] ?? []), milliseconds];
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {string} event
 * @param {() => Promise<unknown>} act
 */
async function step(page, name, event, act) {
  record(name, (await time(page, event, act))[0]);
}

/**
 * The time from `event` until the panes are drawn, and until the bytecode's counters are too.
 * @param {Page} page
 * @param {string} event
 * @param {() => Promise<unknown>} act
 * @returns {Promise<[number, number]>}
 */
async function time(page, event, act) {
  await page.waitForSelector(SETTLED);
  const watch = await page.evaluateHandle(
    ({ event, ready, settled }) => {
      const drawn = (/** @type {string} */ selector) =>
        new Promise((resolve) => {
          const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)) return;
            observer.disconnect();
            document.body.getBoundingClientRect();
            resolve(performance.now());
          });
          observer.observe(document.body, { subtree: true, attributeFilter: ["data-state", "data-value"] });
        });
      const start = new Promise((resolve) =>
        addEventListener(event, () => resolve(performance.now()), { capture: true, once: true }),
      );
      return { times: Promise.all([start, drawn(ready), drawn(settled)]) };
    },
    { event, ready: READY, settled: SETTLED },
  );
  await act();
  const [start, ready, settled] = await watch.evaluate(({ times }) => times);
  return [ready - start, settled - start];
}

/** @param {Page} page */
function openFile(page) {
  return page.setInputFiles("input[type=file]", file);
}

/**
 * @param {Page} page
 * @param {string} name
 */
function showTab(page, name) {
  return page.getByRole("tab", { name }).click();
}

/**
 * @param {Page} page
 * @param {string} label
 * @param {string} name
 */
async function choose(page, label, name) {
  await step(page, "The list of functions", "click", () => showTab(page, "Functions"));
  await page.getByRole("searchbox").fill(name);
  await step(page, label, "click", () => page.getByRole("tabpanel").getByText(name, { exact: true }).click());
}

/**
 * The JSON report is made by a fresh compilation.
 * @param {Page} page
 */
async function expectSameAsFresh(page) {
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).click();
  await page.getByText("JSON report", { exact: true }).click();
  const { counters, diagnostics } = JSON.parse(readFileSync(await (await download).path(), "utf8"));
  if (JSON.stringify(diagnostics).includes('"error"')) throw new Error("the edits broke the module");
  for (const [name, value] of Object.entries(counters)) {
    const shown = await page.locator(`[data-counter="${name}"]`).getAttribute("data-value");
    if (Number(shown) !== value) throw new Error(`after the edits ${name} is ${shown}, but afresh it is ${value}`);
  }
}

/**
 * The mean time of a frame, while a pane scrolls by a screen in each.
 * @param {Element} pane
 */
async function scroll(pane) {
  const [frames, start] = [60, performance.now()];
  for (let frame = 0; frame < frames; frame++) {
    pane.scrollTop += pane.clientHeight;
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - start) / frames;
}
