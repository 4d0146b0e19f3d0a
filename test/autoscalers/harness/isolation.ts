// Karpenter's ports listen on every address, so it runs in a network namespace that has only loopback.
import { spawnSync } from "node:child_process";
import { program } from "../../support/programs.js";
import { PROGRAMS } from "./tell.js";

function inNamespace(command, options) {
  const unshare = ["--net", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];
  return spawnSync("unshare", [...unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command], {
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    ...options,
  });
}

/** Like `spawnSync`. */
export async function runIsolated(command, options) {
  // Nothing can be installed from inside the namespace.
  for (const name of PROGRAMS) await program(name);
  const trial = inNamespace(["true"], { encoding: "utf8" });
  if (trial.status === 0) return inNamespace(command, options);
  const cause = trial.error?.message ?? trial.stderr.trim();
  throw new Error(
    `This needs Linux, with "unshare", "ip" and the right to make a network namespace:\n  ${cause}`,
  );
}
