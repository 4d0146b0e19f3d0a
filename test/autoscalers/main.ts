// `npm run test:autoscalers`. Arguments go to mocha.
import { accessSync, constants, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { runIsolated } from "./harness/isolation.js";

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

const pathTo = (file) => fileURLToPath(new URL(file, import.meta.url));
const mocha = [process.execPath, pathTo("../../node_modules/mocha/bin/mocha.js"), pathTo("real.ts")];
const run = runIsolated([...mocha, ...process.argv.slice(2)], { stdio: "inherit" });
process.exit((await run.catch((error) => fail(error.message))).status ?? 1);
