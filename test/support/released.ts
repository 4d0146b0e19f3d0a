// The last release, built from git history into .tools/, for tests of what must keep working.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, realpath, rename, rm, symlink } from "node:fs/promises";
import { extname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

const run = promisify(execFile);

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const TOOLS = join(CHECKOUT, ".tools");
const COMMIT = readFileSync(join(CHECKOUT, ".ci/released-commit"), "utf8").trim();
const BUILD_TIMEOUT = 10 * 60_000;

const git = (...args) => run("git", args, { cwd: CHECKOUT });

/**
 * Call it first in a `describe`. By the time that the tests run, the result has the release's `main` program and its
 * `client` library. Without the commit, as in an unpacked archive or a shallow clone, the suite is skipped.
 */
export function needsRelease() {
  const release = { main: "", client: undefined };
  before("build the released commit", async function () {
    this.timeout(BUILD_TIMEOUT);
    try {
      await git("cat-file", "-e", `${COMMIT}^{commit}`);
    } catch {
      const why = `no git history with ${COMMIT}. A shallow clone needs git fetch --unshallow.`;
      console.warn(`\n!!! SKIPPING "${this.test.parent.fullTitle()}": ${why}\n`);
      this.skip();
    }
    const folder = await buildRelease();
    release.main = join(folder, "dist/src/cli/main.js");
    release.client = await import(pathToFileURL(join(folder, "dist/clients/typescript/index.js")).href);
  });
  return release;
}

/** Gives the folder. It is renamed into place last, so that no other test run sees half a build. */
export async function buildRelease() {
  const sharesPackages = await hasReleasedPackages();
  const folder = join(TOOLS, `release-${COMMIT.slice(0, 7)}${sharesPackages ? "-linked" : ""}`);
  if (existsSync(join(folder, "node_modules"))) return folder;

  console.warn(`Building ${COMMIT.slice(0, 7)} into .tools/`);
  await mkdir(TOOLS, { recursive: true });
  const cwd = await mkdtemp(`${folder}-`);
  try {
    await git("archive", "--output", join(cwd, "source.tar"), COMMIT);
    await run("tar", ["-xf", "source.tar", "--exclude=test"], { cwd });
    if (sharesPackages)
      await symlink(await realpath(join(CHECKOUT, "node_modules")), join(cwd, "node_modules"));
    else await run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd });

    // The steps of the release's own build, without the type check, which takes most of the time.
    const env = { ...process.env, PATH: `${join(cwd, "node_modules/.bin")}:${process.env.PATH}` };
    await run("buf", ["generate"], { cwd, env });
    await run("tsc", ["--noCheck", "--declaration", "false"], { cwd, env });
    const filter = (path) => ["", ".lua"].includes(extname(path));
    await cp(join(cwd, "src"), join(cwd, "dist/src"), { recursive: true, filter });

    // If the checkout has moved, an earlier build is there with a link that leads nowhere.
    if (!existsSync(join(folder, "node_modules"))) await rm(folder, { recursive: true, force: true });
    await rename(cwd, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
    return folder;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Whether today's node_modules has every package of the release's lock file, in the same version. */
async function hasReleasedPackages() {
  const { packages } = JSON.parse((await git("show", `${COMMIT}:package-lock.json`)).stdout);
  return Object.entries(packages).every(([path, { version, optional }]) => {
    if (path === "") return true;
    const file = join(CHECKOUT, path, "package.json");
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).version === version : optional;
  });
}
