import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { parseOrder, parseProperty } from "../../src/cli/flags/query.js";
import { aQuota } from "../support/builders.js";
import { aNamespace, aProfile } from "../support/fleet-objects.js";
import { quorate, serve } from "../support/service.js";
import { aStage } from "../support/stage.js";

describe("quorate eligible", () => {
  const stage = aStage();

  async function fourClusters() {
    const service = await stage.fleet([
      aNamespace("eu", { set: "europe" }),
      aProfile("eu/small", { version: "v1.31.4", properties: { price: 1 }, labels: { site: "ours" } }),
      aProfile("eu/large", { version: "v1.34.0", properties: { price: 3 } }),
      aProfile("eu/free", { version: "v1.34.0", properties: { price: "evil\x1b" } }),
      aProfile("us/sick", { conditions: { ControlPlaneHealthy: "False" } }),
    ]);
    await service.fleet.watch("eu/small", [aQuota("q", { nodes: 2 })]);
    await service.fleet.watch("eu/large", [aQuota("q", { nodes: 8 })]);
    await service.fleet.watch("eu/free");
    return service;
  }

  it("shows room, best first, and counts what --limit leaves out", async () => {
    const { run } = await fourClusters();
    const { code, stdout } = await run("eligible --capacity cpu=4 --order -room --limit 2");
    assert.equal(code, 0);
    assert.match(stdout, /^NAME +ROOM .*\neu\/free +unlimited .*\neu\/large +8 .*\nand 1 more cluster\n$/);
  });

  it("exits with 1 when there is none, and explains each requirement that is not met", async () => {
    const { run } = await fourClusters();
    const { code, stdout } = await run([
      ...["eligible", "--cluster-set", "europe", "-l", "site=ours", "--property", "price<2"],
      ...["--kubernetes-version", ">=1.32", "--expression", "cluster.name != 'eu/large'"],
      ...["--count", "3", "--labels", "pool=a", "--require-quota", "--explain"],
    ]);
    const [verdict, , , ...rows] = stdout.trimEnd().split("\n");
    assert.deepEqual([code, verdict], [1, "No cluster is eligible."]);
    assert.deepEqual(
      rows.map((row) => row.split(/ +/, 2).join(" ")),
      [
        ...["eu/free LabelMismatch", "eu/free PropertyUnreadable", "eu/free NoQuota"],
        ...["eu/large LabelMismatch", "eu/large PropertyMismatch", "eu/large ExpressionFalse"],
        ...["eu/small VersionMismatch", "eu/small NoRoom"],
      ],
    );
    assert.match(rows[1], /evil\\/);
  });

  it("keeps current clusters first, by bare names too, and passes on the other flags", async () => {
    const { run } = await fourClusters();
    const [ordered, unhealthy, wrong] = await Promise.all([
      run("eligible --current free --order matching:site=ours --order property:price -o json"),
      run("eligible -n us --include-unhealthy -o json"),
      run("eligible --at-least nonsense"),
    ]);
    const names = ({ stdout }) => JSON.parse(stdout).eligible.map(({ cluster }) => cluster.name);
    assert.deepEqual([names(ordered), names(unhealthy)], [["eu/free", "eu/small", "eu/large"], ["us/sick"]]);
    assert.equal(wrong.code, 2);
    assert.match(wrong.stderr, /at_least/);
  });

  it("prints what the manual shows, on the example fleet", async () => {
    const manual = readFileSync(new URL("../../docs/fleet.md", import.meta.url), "utf8");
    const [, command, shown] = /\$ quorate (eligible .*)\n([^`]+)```/.exec(manual);
    const service = await serve();
    const { stdout } = await quorate([...command.split(" "), "--server", service.addresses.grpc]);
    await service.stop();
    assert.equal(stdout, shown);
  });

  it("reads each form of --property and --order", () => {
    const cases = [
      ["a.io/b", "Exists"],
      ["!a.io/b", "DoesNotExist"],
      ["a.io/b=x, y", "In", "x, y"],
      ["a.io/b==", "In", ""],
      ["a.io/b != x", "NotIn", "x"],
      ["a.io/b in (x, y)", "In", "x", "y"],
      ["a.io/b notin (x)", "NotIn", "x"],
      ["a.io/b>1", "Gt", "1"],
      ["a.io/b >= 16Gi", "Ge", "16Gi"],
      ["a.io/b<1", "Lt", "1"],
      ["a.io/b<=1", "Le", "1"],
    ];
    for (const [text, ...expected] of cases) {
      const [{ key, operator, values }] = parseProperty(text);
      assert.deepEqual([key, operator, ...values], ["a.io/b", ...expected]);
    }
    const [{ by, descending }] = parseOrder("-property:a:b");
    assert.deepEqual([by, descending], [{ case: "property", value: "a:b" }, true]);

    for (const text of ["", "=1", "a b", "a,b", "!a=b"])
      assert.throws(() => parseProperty(text), /Use one term/);
    for (const text of ["price", "property:", "room:desc"]) assert.throws(() => parseOrder(text), /Use room/);
  });
});
