import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CHECKOUT } from "./install.js";

const MANUAL = readdirSync(join(CHECKOUT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));

const proseOf = (page) => readFileSync(join(CHECKOUT, page), "utf8").replace(/^ *```[^]*?^ *```$/gm, "");

/** The relative links of a page, with their paths from the top of the checkout. */
function linksOf(page) {
  const targets = Array.from(proseOf(page).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g), ([, target]) => target);
  return targets.map((target) => {
    const [path, anchor] = target.split("#");
    return { page, target, anchor, path: path ? join(dirname(page), path) : page };
  });
}

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return Array.from(proseOf(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

describe("the manual", () => {
  it("links only to files and headings that exist", () => {
    const links = ["README.md", ...MANUAL].flatMap(linksOf);
    assert.ok(links.some(({ anchor }) => anchor));
    const dead = links
      .filter(
        ({ path, anchor }) =>
          !existsSync(join(CHECKOUT, path)) || (anchor && !anchorsOf(path).includes(anchor)),
      )
      .map(({ page, target }) => `${page}: ${target}`);
    assert.deepEqual(dead, []);
  });

  it("has every page in the README", () => {
    const listed = linksOf("README.md").map(({ path }) => path);
    const missing = MANUAL.filter((page) => !listed.includes(page));
    assert.deepEqual(missing, []);
  });
});
