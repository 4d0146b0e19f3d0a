// The real Chromium, for the console.
import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { eventually } from "./eventually.js";
import { needs, program } from "./programs.js";

const TIMEOUT = 30_000;

export async function launchBrowser() {
  return chromium.launch({ executablePath: await program("chromium") });
}

/**
 * Call it in a `describe`. Gives the way to open a URL in a new window, with Playwright's options. A test fails if a page
 * throws, breaks its Content-Security-Policy, or asks another origin for anything.
 */
export function aBrowser() {
  needs("chromium");
  let browser;
  const faults = [];
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());
  afterEach(async () => {
    await Promise.all(browser?.contexts().map((context) => context.close()) ?? []);
    assert.deepEqual(faults.splice(0), []);
  });

  return async function open(url, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 },
      timezoneId: "UTC",
      ...options,
    });
    context.setDefaultTimeout(TIMEOUT);
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (line) => /Content.Security.Policy|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    await page.goto(url);
    return page;
  };
}

export const panelOf = (page, name) => page.getByRole("region", { name });

/** The text of each cell, by row. */
export function rowsIn(part) {
  const cellsOf = (rows) =>
    rows.map((row) => Array.from(row.cells, (cell) => cell.innerText.replace(/\s+/g, " ").trim()));
  return part.locator(".table tbody tr").evaluateAll(cellsOf);
}

/** Waits until a table has these rows. With `columns`, only the cells at those places are compared. */
export function hasRows(part, expected, columns) {
  const pick = (row) => columns?.map((at) => row[at]) ?? row;
  return eventually(async () => assert.deepEqual((await rowsIn(part)).map(pick), expected), TIMEOUT);
}

export function says(part, pattern) {
  return eventually(
    async () => assert.match((await part.innerText()).replace(/\s+/g, " "), pattern),
    TIMEOUT,
  );
}

/** What axe finds, of any impact. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate("axe.run()");
  assert.ok(passes.length > 0);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
