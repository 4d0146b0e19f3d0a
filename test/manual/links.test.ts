import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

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
    const links = ["README.md", "CONTRIBUTING.md", "clients/go/README.md", ...MANUAL].flatMap(linksOf);
    assert.ok(links.some(({ anchor }) => anchor));
    const dead = links
      .filter(
        ({ path, anchor }) =>
          !existsSync(join(CHECKOUT, path)) || (anchor && !anchorsOf(path).includes(anchor)),
      )
      .map(({ page, target }) => `${page}: ${target}`);
    assert.deepEqual(dead, []);
  });

  for (const index of ["README.md", "docs/README.md"]) {
    it(`has every page in ${index}`, () => {
      const listed = [index, ...linksOf(index).map(({ path }) => path)];
      const missing = MANUAL.filter((page) => !listed.includes(page));
      assert.deepEqual(missing, []);
    });
  }

  it("has every page that the code, the charts and the alerts name", () => {
    const named = ["src", "deploy", "proto", "bench", "examples", "clients/typescript"]
      .flatMap((folder) => readdirSync(join(CHECKOUT, folder), { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .flatMap(
        ({ parentPath, name }) =>
          readFileSync(join(parentPath, name), "utf8").match(/docs\/[\w-]+\.md/g) ?? [],
      );
    assert.ok(named.includes("docs/runbook.md"));
    const missing = named.filter((page) => !MANUAL.includes(page));
    assert.deepEqual(missing, []);
  });

  it("says what belongs in every folder of src", () => {
    const page = proseOf("docs/architecture.md");
    const folders = readdirSync(join(CHECKOUT, "src"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ parentPath, name }) => relative(join(CHECKOUT, "src"), join(parentPath, name)))
      .filter((folder) => /^((quota|fleet)\/)?[^/]+$/.test(folder));
    assert.ok(folders.includes("quota/counting"));
    const missing = folders.filter((folder) => !page.includes(`| \`${folder}\``));
    assert.deepEqual(missing, []);
  });
});
