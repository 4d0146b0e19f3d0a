// Installs and builds what is missing or out of date, so that `npm start` and `npm test` work in a
// fresh clone. It runs before anything is installed, so it imports only Node's own modules.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(command) {
  const PATH = `${resolve("node_modules/.bin")}${delimiter}${process.env.PATH}`;
  // Standard output is left to the program that is being set up.
  const { status } = spawnSync(command, { shell: true, stdio: [0, 2, 2], env: { ...process.env, PATH } });
  if (status !== 0) process.exit(status ?? 1);
}

function remove(...paths) {
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}

function filesAt(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesAt(join(path, name)));
}

function digest(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesAt)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

function whenChanged(inputs, stamp, step) {
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest(inputs)) return;
  // A step that fails half-way must not leave the stamp of an earlier one.
  remove(stamp);
  step();
  writeFileSync(stamp, digest(inputs));
}

function isInstalled() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  return Object.entries(packages).every(([path, { version, optional }]) => {
    const file = join(path, "package.json");
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).version === version : optional;
  });
}

// npm runs "prepare" after `npm ci --omit=dev` too, which asks for no compiler and so for no build.
const { npm_lifecycle_event: event, npm_config_omit: omitted = "" } = process.env;
if (event === "prepare" && omitted.includes("dev") && !isInstalled()) process.exit();

if (!isInstalled()) run("npm ci --include=dev --ignore-scripts --no-audit --no-fund");

if (process.argv.includes("--force")) remove("dist");
if (!existsSync("dist")) remove("src/gen");
mkdirSync("dist", { recursive: true });

const SCHEMA = ["proto", "buf.gen.yaml", "package-lock.json"];
const CLIENT = [...SCHEMA, "clients/typescript", "tsconfig.json", "tsconfig.client.json"];

// Nothing here checks types, which takes ten times as long. `npm run typecheck` does.
whenChanged([...CLIENT, "src", "scripts/bundle.js"], "dist/.built", () => {
  console.error("Building Quorate...");
  whenChanged(SCHEMA, "src/gen/.generated", () => run("buf generate"));
  whenChanged(CLIENT, "dist/.client", () => {
    remove("dist/clients", "dist/src");
    run("tsc --project tsconfig.client.json");
  });

  // A chunk is named after its content, so a new build would leave the old ones behind.
  remove("dist/src/cli", "dist/src/ledger", "dist/src/archive");
  run("node scripts/bundle.js");
  for (const file of filesAt("src")) if (file.endsWith(".lua")) cpSync(file, join("dist", file));
  chmodSync("dist/src/cli/main.js", 0o755);
});

const SHARED_WITH_CONSOLE = ["src/model", "src/phrases", "src/quota/counting/quota-ref.ts"];
whenChanged([...CLIENT, ...SHARED_WITH_CONSOLE, "clients/web"], "dist/.console", () =>
  run("vite build clients/web"),
);
