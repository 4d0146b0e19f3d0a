import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { formatCursor } from "../../src/ledger/cursor.js";
import { admissionOf } from "../support/admission.js";
import { anAsk, aNode, aQuota, someNodes } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { aStage } from "../support/stage.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";

describe("quorate watch", () => {
  const folder = scratchFolder();
  const stage = aStage();

  const watch = (address) =>
    stage.start(["watch", "nodes", "-o", "json", "--cursor-file", folder.path("place"), "--server", address]);
  const printed = ({ stdout }) =>
    stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line).node?.name ?? line);
  const prints = (running, name) => running.until(() => assert.ok(printed(running).includes(name)), 10_000);

  it("loses and repeats nothing when it is stopped and started while changes go on", async () => {
    const { cluster, address } = await stage.service([aNode("n0")]);
    const made = ["n0"];
    const change = () => cluster.apply(aNode(made[made.push(`n${made.length}`) - 1]));
    const seen = [];

    for (const signal of ["SIGINT", "SIGTERM"]) {
      const running = watch(address);
      await prints(running, made.at(-1));
      for (let count = 0; count < 30; count++) await change();
      const stopped = running.stop(signal);
      for (let count = 0; count < 30; count++) await change();
      assert.deepEqual([(await stopped).code, running.stderr], [0, ""]);
      seen.push(...printed(running));
    }
    const last = watch(address);
    await prints(last, made.at(-1));
    assert.deepEqual([...seen, ...printed(last)], made);
  });

  it("shows a denial's problems", async () => {
    const { cluster, address } = await stage.service([aQuota("cpus", { cpu: 8 })]);
    await admissionOf(cluster).claim(aNewClaim(["new"]));
    const running = stage.start(`watch denials --server ${address}`);
    await running.until(
      () => assert.match(running.stdout, /denial .*: the size of "new" is not known/),
      10_000,
    );
  });

  it("loses and repeats nothing when its connection is cut, and says what happened", async () => {
    const { cluster, address } = await stage.service([aNode("before")]);
    const proxy = await stage.proxy(address);
    const running = watch(proxy.address);
    await prints(running, "before");

    proxy.loseAnswers();
    await cluster.apply(aNode("lost"));
    proxy.cut();
    await cluster.apply(aNode("after"));
    await prints(running, "after");
    await running.stop("SIGTERM");
    assert.deepEqual(printed(running), ["before", "lost", "after"]);
    assert.match(
      running.stderr,
      /^The feed broke off \(no answer from 127.*\nResumed, with nothing missed.\n$/,
    );
  });

  it("says when the cursor is too old, and starts again from the present state", async () => {
    const { cluster, address } = await stage.service([], { historyBytes: 2000 });
    folder.write("place", formatCursor(cluster.ledger.state.cursor));
    for (const node of someNodes(20)) await cluster.apply(node);
    for (let at = 1; at < 20; at++) await cluster.delete("Node", `node-${at}`);

    const running = watch(address);
    await eventually(() =>
      assert.equal(
        readFileSync(folder.path("place"), "utf8").trim(),
        formatCursor(cluster.ledger.state.cursor),
      ),
    );
    await running.stop("SIGTERM");
    assert.deepEqual(printed(running), ['{"reset":true}', "node-0"]);
    assert.match(running.stderr, /^The cursor is too old.*Starting again from the present state.\n$/);
  });

  it("leaves alone a cursor file that is something else, and prints nothing it could not save", async () => {
    const { run } = await stage.service([aNode("a")]);
    const cases = [
      [folder.write("notes", "my notes\n"), /other than a cursor/],
      [folder.write("word", "hello\n"), /other than a cursor/],
      [folder.path(), /not a regular file/],
      [folder.path("no/such/folder"), /ENOENT/],
    ];
    await Promise.all(
      cases.map(async ([path, complaint]) => {
        const { code, stdout, stderr } = await run(["watch", "--cursor-file", path]);
        assert.deepEqual([code, stdout], [2, ""]);
        assert.ok(stderr.startsWith(`error: cannot use the cursor file ${path}: `), stderr);
        assert.match(stderr, complaint);
      }),
    );
    assert.equal(readFileSync(folder.path("word"), "utf8"), "hello\n");
  });

  it("tells people of each change on a line, and ends quietly when its reader has gone", async () => {
    const { cluster, address } = await stage.service([aQuota("general", { memory: "256Gi" })]);
    const running = stage.start(`watch usage reservations --server ${address}`);
    await running.until(() =>
      assert.match(running.stdout, /Z ADDED +usage +general: 0 used and 0 reserved of 256Gi memory\n/),
    );
    await cluster.reserve(anAsk(2, { capacity: { memory: "16Gi" } }), { id: "up-1" });
    await running.until(() =>
      assert.match(
        running.stdout,
        /ADDED +reservation +up-1: open, for test, 2 open of 2 nodes of memory=16Gi/,
      ),
    );

    running.child.stdout.destroy();
    running.child.ref();
    await cluster.release("up-1");
    assert.deepEqual([(await running.exited).code, running.stderr], [0, ""]);
  });
});
