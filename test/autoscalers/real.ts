// The stories with the real programs. `npm run test:autoscalers` runs this file, and `npm test` does not.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { networkInterfaces } from "node:os";
import { program } from "../support/programs.js";
import { real, versions } from "./drivers/real.js";
import { tell } from "./harness/tell.js";
import { STORIES } from "./stories.js";

describe("the real Karpenter and Cluster Autoscaler", () => {
  before(() => {
    const reachable = Object.values(networkInterfaces())
      .flat()
      .filter(({ internal }) => !internal);
    assert.deepEqual(reachable, [], 'Karpenter listens on every address; use "npm run test:autoscalers"');
  });

  tell(STORIES, real);

  after(async () => {
    const lines = [...versions].map(([name, version]) => `${name} ${version ?? "of no stated version"}`);
    const kubernetes = execFileSync(await program("kube-apiserver"), ["--version"], { encoding: "utf8" });
    console.log(`\n  Ran with ${[...lines, kubernetes.trim()].join(", ")}`);
  });
});
