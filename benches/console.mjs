// Times each page of a console: `node console.mjs LINK ROUNDS`.
/* global document, history, performance, requestAnimationFrame, setTimeout, dispatchEvent, Event, MutationObserver */

import { execFileSync } from "node:child_process";
import console from "node:console";
import { createRequire } from "node:module";
import process from "node:process";

const TARGET_MS = 100;
const [link = "", rounds = "9"] = process.argv.slice(2);
/** Each address, and text that is on its page only once the page has its data. */
const PAGES = [
  ["/connectors", "server-49"],
  ["/connectors?q=postgres", "Add it"],
  ["/catalog/github", "api.githubcopilot.com"],
  ["/graph", "agent-99"],
  ["/inbox", "server-1"],
  ["/activity", "server-1"],
  ["/connectors/server-1", "--tools"],
  ["/connectors/server-1/tools", "echo"],
  ["/connectors/server-0/tools", "echo"],
  ["/connectors/big/tools", "10,000 tools ticked"],
  ["/connectors/server-1/sandbox", "Network"],
];

/**
 * In the page: the time at which `text` has been painted.
 *
 * @param {string} text
 * @returns {Promise<number>}
 */
function painted(text) {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector("main")?.textContent?.includes(text)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true });
  });
}

/**
 * In the page: goes to `address` as the back button would, and returns the time at which it set out.
 *
 * @param {string} address
 */
function go(address) {
  const start = performance.now();
  history.pushState(null, "", address);
  dispatchEvent(new Event("popstate"));
  return start;
}

/**
 * A script for the page that gives the time from `start`, another such script, until `text` is painted.
 *
 * @param {string} text
 * @param {string} start
 */
function timed(text, start) {
  return `(async (end, start) => (await end) - start)((${painted})(${JSON.stringify(text)}), ${start})`;
}

/** @param {number[]} times The first warms up. */
function shown(times) {
  const median = times.slice(1).sort((a, b) => a - b)[Math.floor((times.length - 1) / 2)] ?? NaN;
  return `${median.toFixed(0)} ms${median < TARGET_MS ? "" : ": **missed**"}`;
}

const { chromium } = createRequire(new URL("../target/test-tools/", import.meta.url))("playwright-core");
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
const browser = await chromium.launch({ executablePath, args });
const context = await browser.newContext({ baseURL: new URL(link).origin });
await (await context.newPage()).goto(link);
await context.pages()[0].goto("about:blank");

console.log(`| Page | From another page (target: under ${TARGET_MS} ms) | Loaded afresh |\n| --- | ---: | ---: |`);
for (const [address, text] of PAGES) {
  const [page, moves, loads] = [await context.newPage(), [], []];
  await page.addInitScript(`globalThis.loaded = (${painted})(${JSON.stringify(text)})`);
  for (let round = 0; round <= Number(rounds); round++) {
    await page.goto(address);
    loads.push(await page.evaluate("loaded"));
    await page.evaluate(go, "/nowhere");
    await page.getByText("No page has this address").waitFor();
    await page.waitForTimeout(200);
    moves.push(await page.evaluate(timed(text, `(${go})("${address}")`)));
  }
  console.log(`| \`${address}\` | ${shown(moves)} | ${shown(loads).replace(": **missed**", "")} |`);
  await page.close();
}

const grid = await context.newPage();
/** Each action, the control that it uses, and text that is on the page only once it has taken effect. */
const ACTIONS = [
  ["Unticking a tool", `querySelector(".tool-grid li input").click()`, "will lose echo"],
  ["Filtering", `querySelector(".tool-grid [type=search]").focus(), document.execCommand("insertText", false, "НОМЕР 17.")`, "of 1 found"],
];
console.log("\n| In a grid of 10,000 tools | Until it shows |\n| --- | ---: |");
grid.on("dialog", (/** @type {{ accept: () => void }} */ leaving) => leaving.accept());
for (const [label, action, text] of ACTIONS) {
  const times = [];
  for (let round = 0; round <= Number(rounds); round++) {
    await grid.goto("/connectors/big/tools");
    await grid.getByText("10,000 tools ticked").waitFor();
    await grid.waitForTimeout(500);
    times.push(await grid.evaluate(timed(text, `(start => (document.${action}, start))(performance.now())`)));
  }
  console.log(`| ${label} | ${shown(times)} |`);
}
await browser.close();
