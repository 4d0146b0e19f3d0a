import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { aQuota } from "../support/builders.js";
import { runExample } from "../support/examples.js";
import { aProfile } from "../support/fleet-objects.js";
import { aStage } from "../support/stage.js";

const MANUAL = readFileSync(new URL("../../docs/client.md", import.meta.url), "utf8");

describe("the client's manual", () => {
  const stage = aStage();

  /** Runs the first program after a heading. */
  async function run(heading, address) {
    const [, program] = /```js\n([^]+?)```/.exec(MANUAL.slice(MANUAL.indexOf(heading)));
    const words = ["--input-type=module", "-e", program.replace("127.0.0.1:7420", address)];
    return (await promisify(execFile)(process.execPath, words)).stdout;
  }

  it("starts with a program that runs as it stands", async () => {
    const { address } = await stage.service([aQuota("general", { nodes: 5 })]);
    assert.match(await run("## An autoscaler", address), /^add 5 nodes under reservation \S+\n$/);
  });

  it("has a scheduler that runs as it stands", async () => {
    const { fleet, address } = await stage.fleet([aProfile("eu/prod"), aProfile("us/prod")]);
    await fleet.watch("eu/prod", [aQuota("q", { nodes: 2 })]);
    const roomy = await fleet.watch("us/prod", [aQuota("q", { nodes: 3 })]);
    assert.equal(await run("## A scheduler", address), "run the job in us/prod\n");
    assert.deepEqual(await roomy.usage("q"), [0, 3]);
  });

  it("shows what the example of a scheduler prints", async () => {
    const [, shown] = /npm run example:scheduler\n```\n\n```text\n([^`]+)```/.exec(MANUAL);
    assert.equal(await runExample("example:scheduler"), shown);
  }).timeout(60_000);
});
