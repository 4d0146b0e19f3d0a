// Ways to get the package into a project outside the checkout.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { cleanEnvironment } from "../support/service.js";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** Gives what the program prints. */
export async function run(cwd, program, args, env = {}) {
  // Under `npm test`, npm's variables would point another npm at the checkout.
  const own = Object.entries(cleanEnvironment(env)).filter(([name]) => name !== "npm_config_local_prefix");
  const options = { cwd, env: Object.fromEntries(own), timeout: 10 * 60_000 };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`, { cause: error });
  }
}

async function pack(folder) {
  return join(folder, (await run(folder, "npm", ["pack", "--silent"])).trim());
}

/** Each takes the project, and an empty folder to work in. */
export const INSTALLERS = {
  /** Packs a copy of the present build, and links the declared dependencies to the checkout's. It needs no registry. */
  async linked(project, scratch) {
    const { scripts, ...manifest } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
    writeFileSync(join(scratch, "package.json"), JSON.stringify(manifest));
    for (const name of ["dist", "docs", "examples", "proto", "README.md", "CONTRIBUTING.md", "LICENSE"])
      cpSync(join(CHECKOUT, name), join(scratch, name), { recursive: true });

    const modules = join(project, "node_modules");
    mkdirSync(join(modules, "quorate"), { recursive: true });
    await run(join(modules, "quorate"), "tar", ["-xzf", await pack(scratch), "--strip-components=1"]);
    const link = (target, name) => {
      mkdirSync(dirname(join(modules, name)), { recursive: true });
      symlinkSync(target, join(modules, name));
    };
    for (const name of Object.keys(manifest.dependencies)) link(join(CHECKOUT, "node_modules", name), name);
    link(join(modules, "quorate", manifest.bin.quorate), ".bin/quorate");
  },

  /** Packs a fresh clone of the last commit. */
  async tarball(project, scratch) {
    await run(scratch, "git", ["clone", CHECKOUT, "."]);
    await run(project, "npm", ["install", await pack(scratch)]);
  },

  async git(project, scratch) {
    await run(scratch, "git", ["clone", CHECKOUT, "."]);
    await run(project, "npm", ["install", `git+${pathToFileURL(scratch).href}`]);
  },
};
