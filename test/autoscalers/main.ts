// `npm run test:autoscalers`. Karpenter's ports listen on every address, so the stories run in a network
// namespace that has only loopback. Arguments go to mocha.
import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { program } from "../support/programs.js";
import { PROGRAMS } from "./harness/tell.js";

const NEEDED = {
  KARPENTER_BIN: "Karpenter, built with its kwok provider",
  CLUSTER_AUTOSCALER_BIN: "Cluster Autoscaler 1.36 or later, with the externalgrpc and clusterapi providers",
};

function fail(...lines) {
  console.error(lines.join("\n"));
  process.exit(1);
}

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const missing = Object.keys(NEEDED).filter((name) => !isProgram(process.env[name]));
if (missing.length > 0) {
  const state = (name) => (process.env[name] ? `${process.env[name]} is not a program` : "it is not set");
  fail(
    'This suite runs the real autoscalers; "npm test" has the same stories with stand-ins. It needs:',
    ...missing.map((name) => `  ${name}, the path of ${NEEDED[name]} (${state(name)})`),
  );
}

// Nothing can be installed from inside the namespace.
for (const name of PROGRAMS) await program(name).catch((error) => fail(error.message));

const unshare = ["--net", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];
const isolated = (command, options) =>
  spawnSync("unshare", [...unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command], {
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    ...options,
  });

const trial = isolated(["true"], { encoding: "utf8" });
if (trial.status !== 0) {
  fail(
    'This suite needs Linux, with "unshare", "ip" and the right to make a network namespace:',
    `  ${trial.error?.message ?? trial.stderr.trim()}`,
  );
}

const pathTo = (file) => fileURLToPath(new URL(file, import.meta.url));
const mocha = [process.execPath, pathTo("../../node_modules/mocha/bin/mocha.js"), pathTo("real.ts")];
process.exit(isolated([...mocha, ...process.argv.slice(2)], { stdio: "inherit" }).status ?? 1);
