// The real programs that tests run: found on PATH, or else installed from conda-forge into .tools/, or from Debian.
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rename, rm, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const run = promisify(execFile);

const TOOLS = fileURLToPath(new URL("../../.tools", import.meta.url));
const INSTALLERS = ["micromamba", "mamba", "conda"];
const INSTALL_TIMEOUT = 10 * 60_000;

/** Each program's package in conda-forge or Debian, and arguments with which it does nothing but succeed. */
const PROGRAMS = {
  chromium: { debian: "chromium", probe: ["--version"] },
  curl: { from: "curl", probe: ["--version"] },
  etcd: { from: "etcd", probe: ["--version"] },
  // A Go that lacks this package is too old for the client.
  go: { from: "go-nocgo", probe: ["list", "testing/synctest"] },
  grpcurl: { from: "grpcurl", probe: ["-version"] },
  helm: { from: "kubernetes-helm", probe: ["version"] },
  "kube-apiserver": { from: "kubernetes-server", probe: ["--version"] },
  "kube-controller-manager": { from: "kubernetes-server", probe: ["--version"] },
  "kube-scheduler": { from: "kubernetes-server", probe: ["--version"] },
  // Some wrappers ask a cluster which kubectl to run. A file that is not there leaves them none to ask.
  kubectl: { from: "kubernetes-client", probe: ["version", "--client", `--kubeconfig=${TOOLS}/none`] },
  openssl: { from: "openssl", probe: ["version"] },
  "redis-server": { from: "redis-server", probe: ["--version"] },
};

const located = new Map();

/** The path of a copy of the program that runs. */
export function program(name) {
  if (!located.has(name)) located.set(name, locate(name));
  return located.get(name);
}

/** Call it first in a `describe`. Without the programs the suite is skipped, or fails when CI=true. */
export function needs(...names) {
  before(`find ${names.join(", ")}`, async function () {
    this.timeout(INSTALL_TIMEOUT);
    try {
      for (const name of names) await program(name);
    } catch (error) {
      if (process.env.CI === "true") throw error;
      console.warn(`\n!!! SKIPPING "${this.test.parent.fullTitle()}": ${error.message}\n`);
      this.skip();
    }
  });
}

async function locate(name) {
  const { probe, debian } = PROGRAMS[name];
  return (await find(name, probe)) ?? (await (debian ? installWithApt(name) : install(name)));
}

async function installWithApt(name) {
  const { debian, probe } = PROGRAMS[name];
  const [first, ...rest] = [...(process.getuid() === 0 ? [] : ["sudo", "-n"]), "apt-get", "-qq"];
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  console.warn(`Installing ${name} with apt-get`);
  try {
    for (const words of [["update"], ["install", "-y", "--no-install-recommends", debian]])
      await run(first, [...rest, ...words], { env });
    await run(name, probe);
  } catch (error) {
    throw new Error(`${name} is not on PATH, and installing it failed: ${error.message}`, { cause: error });
  }
  return find(name, probe);
}

async function find(name, probe) {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), TOOLS];
  for (const path of folders.map((folder) => join(folder, name))) {
    if (await runs(path, probe)) return path;
  }
  return undefined;
}

function runs(path, probe) {
  return run(path, probe, { timeout: 30_000 }).then(
    () => true,
    () => false,
  );
}

/** Installs into a folder of its own and links to it last, so that no other run sees half a program. */
async function install(name) {
  const { from, probe } = PROGRAMS[name];
  const installer = await findInstaller(name);
  await mkdir(TOOLS, { recursive: true });
  const folder = await mkdtemp(join(TOOLS, `${from}-`));
  const prefix = join(folder, "env");
  const path = join(prefix, "bin", name);
  console.warn(`Installing ${name} from conda-forge into .tools/`);
  try {
    await run(installer, ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", from]);
    await run(path, probe);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw new Error(`${name} is not on PATH, and installing it failed: ${error.message}`, { cause: error });
  }
  await symlink(path, join(folder, "link"));
  await rename(join(folder, "link"), join(TOOLS, name));
  return join(TOOLS, name);
}

async function findInstaller(wanted) {
  for (const name of INSTALLERS) {
    const path = await find(name, ["--version"]);
    if (path) return path;
  }
  throw new Error(`${wanted} is not on PATH; put it there, or one of ${INSTALLERS.join(", ")} to install it`);
}
