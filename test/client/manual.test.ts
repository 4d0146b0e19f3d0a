import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { aQuota } from "../support/builders.js";
import { aStage } from "../support/stage.js";

describe("the client's manual", () => {
  const stage = aStage();

  it("starts with a program that runs as it stands", async () => {
    const manual = readFileSync(new URL("../../docs/client.md", import.meta.url), "utf8");
    const { address } = await stage.service([aQuota("general", { nodes: 5 })]);
    const program = /```js\n([^]+?)```/.exec(manual)[1].replace("127.0.0.1:7420", address);
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program]);
    assert.match(stdout, /^add 5 nodes under reservation \S+\n$/);
  });
});
