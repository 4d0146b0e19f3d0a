import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import fc from "fast-check";
import { load } from "js-yaml";
import { answer } from "../../src/cli/output/data.js";
import { amount, shellWord } from "../../src/phrases/words.js";
import { anAsk, aNode, aQuota, aReporter } from "../support/builders.js";
import { propertyOptions } from "../support/replicas.js";
import { QUORATE } from "../support/service.js";
import { aStage } from "../support/stage.js";

/** C0, DEL, C1, a line separator, and an override and an isolate of the writing direction. */
const CONTROLS = "\x1b\x07\r\t\0\x7f\x85\x9b\u2028\u202e\u2066";
const ACTS_ON_A_TERMINAL = /(?!\n)[\p{Cc}\u2028\u202e\u2066]/u;

describe("what commands print", () => {
  const stage = aStage();

  it("has quantities as people write them", () => {
    const cases = [
      ["memory", String(256 * 2 ** 30), "256Gi"],
      ["memory", "16G", "16G"],
      ["memory", "16009876Ki", "~15.3Gi"],
      ["ephemeral-storage", String(2 ** 40), "1Ti"],
      ["cpu", "2.5", "2500m"],
      ["cpu", "1024", "1024"],
      ["nodes", "100000", "100000"],
      ["memory", "16GB", "16GB"],
    ];
    assert.deepEqual(
      cases.map(([resource, text]) => [resource, text, amount(resource, text)]),
      cases,
    );
  });

  it("is a plain table when piped", async () => {
    const { cluster, run } = await stage.service([
      aQuota("general", { memory: String(256 * 2 ** 30) }),
      aNode("a", { capacity: { memory: "67108864Ki" } }),
    ]);
    await cluster.reserve(anAsk(2, { capacity: { memory: "32Gi" } }));
    assert.equal(
      (await run("get quotas", { env: { FORCE_COLOR: "1" } })).stdout,
      "NAME      GENERATION   VALIDITY   ENFORCED   RESOURCE   USED   RESERVED   LIMIT   HEADROOM   USAGE\n" +
        "general   1            Valid      1          memory     64Gi   64Gi       256Gi   128Gi      [##+++-----]\n",
    );
  });

  it("has colour on a terminal, except under NO_COLOR", async function () {
    if (!spawnSync("script", ["--version"]).stdout?.includes("util-linux")) this.skip();
    const { address } = await stage.service([aQuota("general", { nodes: 1 })]);
    const command = [process.execPath, QUORATE, "get", "quotas", "--server", address]
      .map(shellWord)
      .join(" ");
    const onTerminal = async (NO_COLOR) => {
      const env = { PATH: process.env.PATH, TERM: "xterm", NO_COLOR };
      return (await promisify(execFile)("script", ["-qec", command, "/dev/null"], { env })).stdout;
    };
    const [coloured, plain] = await Promise.all([onTerminal(undefined), onTerminal("1")]);
    assert.ok(coloured.includes("\x1b[32mValid"), coloured);
    assert.match(plain, /general +1 +Valid/);
    assert.ok(!plain.includes("\x1b"), plain);
  });

  it("is no error when nobody reads it, and keeps the answer's exit code", async () => {
    const { address } = await stage.service([aQuota("full", { nodes: 1 }), aNode("a")]);
    const ends = ["get quotas", "why", "get --help"].map(async (words) => {
      const running = stage.start(`${words} --server ${address}`);
      running.child.stdout.destroy();
      return [(await running.exited).code, running.stderr];
    });
    assert.deepEqual(await Promise.all(ends), [
      [0, ""],
      [1, ""],
      [0, ""],
    ]);
  });

  it("never has a control character from a name or a message", async () => {
    const text = `evil${CONTROLS}  \nend`;
    const { cluster, address, run } = await stage.service([aQuota("q", { nodes: 1 })]);
    await cluster.register(aReporter("judge"));
    await cluster.report("judge", "q", 1, "INVALID", { message: text });
    await cluster.reserve(anAsk(2, { minCount: 1 }), { autoscaler: text, group: text });

    const watching = stage.start(`watch --server ${address}`);
    const typed = text.replace("\0", "");
    const commands = ["why", "describe quota q", "get reservations", ["get", "quota", typed], ["get", typed]];
    const [json, yaml, ...others] = await Promise.all(
      ["get quota q -o json", "get quota q -o yaml", ...commands].map((words) => run(words)),
    );
    await watching.until(() => assert.match(watching.stdout, /evil/));
    for (const { stdout, stderr } of [json, yaml, watching, ...others]) {
      assert.match(stdout + stderr, /evil\\/);
      assert.doesNotMatch(stdout + stderr, ACTS_ON_A_TERMINAL);
    }
    for (const quota of [JSON.parse(json.stdout), load(yaml.stdout)])
      assert.equal(quota.latest.verdicts.at(-1).message, text);
  });

  it("reads back as the same data from JSON and from YAML, whatever is in its keys and texts", async () => {
    const text = fc.string({
      unit: fc.constantFrom(...CONTROLS, ..."\n\n  \u00a0\u3000\ufeff\\\"':#-a1é😀"),
      maxLength: 6,
    });
    const sameData = fc.asyncProperty(fc.dictionary(text, text, { noNullPrototype: true }), async (data) => {
      for (const [format, parse] of [
        ["json", JSON.parse],
        ["yaml", load],
      ]) {
        const output = await captured(() => answer(format, data, () => []));
        assert.doesNotMatch(output, ACTS_ON_A_TERMINAL);
        assert.deepEqual(parse(output), data);
      }
    });
    await fc.assert(sameData, propertyOptions(500));
  });
});

/** What `print` is given while `work` runs, which must not wait for I/O. */
async function captured(work) {
  const { write } = process.stdout;
  let output = "";
  process.stdout.write = (text, done) => ((output += text), done());
  await work().finally(() => (process.stdout.write = write));
  return output;
}
