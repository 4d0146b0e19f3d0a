import assert from "node:assert/strict";
import { aFleetQuota, anAsk, aPolicy, aQuota, someNodes } from "../support/builders.js";
import { scratchFolder } from "../support/folder.js";
import { aProfile } from "../support/fleet-objects.js";
import { needsRelease } from "../support/released.js";
import { quorate, serve } from "../support/service.js";
import { aStage } from "../support/stage.js";

const shares = [{ name: "kept", clusters: { inventories: ["eu"] }, guaranteed: { nodes: 4 } }];
const main = (nodes, inventories = ["eu", "us"], more = { shares }) =>
  aFleetQuota("main", { nodes }, { clusters: { inventories }, ...more });
const asInput = (...objects) => ({ input: objects.map((each) => JSON.stringify(each)).join("\n---\n") });

/** With "|" between a table's cells. */
const linesOf = ({ stdout }) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => line.trim().replace(/ {3,}/g, "|"));

describe("commands on fleet quotas", () => {
  const stage = aStage();
  const folder = scratchFolder();

  /** eu/a has 1 node, us/a 3 and asia/a 5. "zone/alias" is another name of eu/a. */
  async function threeMembers(quota = main(10)) {
    const service = await stage.fleet(["eu/a", "us/a", "asia/a", "zone/alias"].map((name) => aProfile(name)));
    const { fleet } = service;
    await fleet.watch("eu/a", someNodes(1), { identity: "one" });
    await fleet.watch("zone/alias", [], { identity: "one" });
    const us = await fleet.watch("us/a", [aQuota("main", { nodes: 20 }), ...someNodes(3)]);
    await fleet.watch("asia/a", someNodes(5));
    await fleet.hub.apply(quota, aQuota("of-hub", { nodes: 1 }));
    return { ...service, us };
  }

  it("list them, and keep them out of the `quotas` that programs read", async () => {
    const { run } = await threeMembers();
    const [all, json, named, own, byAlias, uncovered] = await Promise.all(
      [
        "get quotas -A",
        "get quotas -A -o json",
        "get quota main -A -o json",
        "get fleetquotas",
        "get FleetQuota --cluster zone/alias",
        "get fleetquotas -n asia",
      ].map((words) => run(words)),
    );
    assert.match(linesOf(all)[1], /^\*\|main\|1\|Valid\|1\|nodes\|4\|0\|10\|6\|/);
    const { quotas, fleetquotas } = JSON.parse(json.stdout);
    assert.deepEqual(
      [
        ...[quotas, fleetquotas].map((list) => list.map(({ cluster }) => cluster)),
        JSON.parse(named.stdout).cluster,
      ],
      [["local", "us/a"], ["*"], "us/a"],
    );
    assert.match(linesOf(own)[1], /^main\|1\|Valid\|1\|2\|<none>\|nodes\|4\|0\|10\|6\|/);
    assert.deepEqual([byAlias.stdout, uncovered.stderr], [own.stdout, "No fleetquotas found.\n"]);
  });

  it("describe one by share and by cluster, apart from a CapacityQuota of the same name", async () => {
    const { run, us } = await threeMembers();
    await us.reserve(anAsk(9, { minCount: 1 }), { id: "up" });
    const [described, json, namesake, ofHub, cluster, missing, why] = await Promise.all(
      [
        "describe fleetquota main",
        "describe fleetquota main -o json",
        "describe quota main --cluster us/a",
        "describe quota of-hub",
        "describe cluster us/a",
        "describe fleetquota nope",
        "why --cluster us/a",
      ].map((words) => run(words)),
    );
    const text = linesOf(described).join("\n");
    assert.match(text, /^kept\|nodes\|1\|0\|4$/m);
    assert.match(text, /^us\/a\|Current\|nodes\|3\|3\neu\/a\|Current\|nodes\|1\|0$/m);
    assert.match(text, /^eu\/a: 1 node \(share "kept"\)$/m);
    assert.match(text, /^covers clusters of eu, us\nguarantees nodes=4 to "kept"/m);
    assert.match(text, /Latest denials:\n.*\nus\/a\|.*guaranteed to the share "kept"/);
    assert.equal(JSON.parse(json.stdout).clusters.length, 2);

    assert.match(namesake.stdout, /Latest denials:\n {2}<none>/);
    assert.deepEqual(
      [namesake, ofHub].map(({ stdout }) => stdout.includes("covers the hub alone")),
      [false, true],
    );
    assert.match(cluster.stdout, /Fleet quotas:\n.*\n {2}main /);
    assert.match(missing.stderr, /"quorate get fleetquotas" lists them/);
    assert.match(why.stdout, /^Fleet quota "main" [^]*kubectl edit fleetquota main/);
  });

  it("say why an ask is denied when there is room", async () => {
    const { fleet, run, us } = await threeMembers(main(10, ["eu", "us"], { requireCurrent: true }));
    await fleet.pass(120_000, { unseen: [us] });
    for (const command of ["check", "reserve"]) {
      const { code, stdout } = await run(`${command} --cluster eu/a --capacity cpu=1`);
      assert.equal(code, 1);
      assert.match(
        stdout,
        /\n {2}fleet quota "main" has requireCurrent, and 1 of its clusters is not CURRENT/,
      );
    }
    assert.match((await run("get fleetquotas")).stdout, /FleetNotCurrent,MembersStale/);
  });

  it("watch them", async () => {
    const { address, us } = await threeMembers();
    const running = stage.start(`watch fleetquotas fleetusage clusterusage --server ${address}`);
    await running.until(() => assert.match(running.stdout, /fleetquota +main: generation 1 is valid/));
    await us.reserve(anAsk(2));
    await running.until(() => {
      assert.match(running.stdout, /MODIFIED fleetusage +main: 4 used and 2 reserved of 10 nodes/);
      assert.match(
        running.stdout,
        /MODIFIED clusterusage main in us\/a: current; 3 used and 2 reserved nodes/,
      );
    });
  });

  it("validate them by the validators that ask for them, with a service or without", async () => {
    const { run } = await threeMembers();
    const policy = "policy: { allowedResources: [cpu] }";
    const file = folder.write(
      "v.yaml",
      `- { name: old, ${policy} }\n- { name: new, fleetQuotas: true, ${policy} }`,
    );
    const applied = await run(["validator", "apply", "-f", file]);
    assert.match(applied.stdout, /"new" is registered for \* and fleet quotas[^]*\n {2}fleet quota main: /);
    for (const more of [[], ["--validators", file]]) {
      const { code, stdout } = await run(["validate", "-f", "-", ...more], asInput(main(10)));
      assert.equal(code, 1);
      assert.match(stdout, /^<stdin>:1: fleet quota "main" is rejected by new: .*\n$/);
    }
  });

  describe("diff", () => {
    it("exits with 0 for the same specs, however they are spelt, and with 2 for a failure", async () => {
      const { run } = await threeMembers();
      const [same, failed] = await Promise.all([
        run("diff -f - --cluster us/a", asInput(main("10"), aQuota("main", { nodes: "2e1" }))),
        run("diff -f - --cluster us/nope", asInput(main(11), aQuota("main", { nodes: 1 }))),
      ]);
      assert.deepEqual(same, { code: 0, stdout: "", stderr: "No difference in 2 quotas.\n" });
      assert.deepEqual([failed.code, failed.stdout], [2, ""]);
    });

    it("says who would enter, leave and be over, and changes nothing", async () => {
      const { fleet, run } = await threeMembers();
      const { cursor } = await fleet.api.listQuotas({});
      const result = await run("diff -f -", asInput(main(5, ["eu", "asia"])));
      const text = linesOf(result).join("\n");
      assert.equal(result.code, 1);
      assert.deepEqual(linesOf(result).slice(0, 6), [
        '<stdin>:1: fleet quota "main" differs',
        "- limits nodes=10 for <all nodes>",
        "- covers clusters of eu, us",
        "+ limits nodes=5 for <all nodes>",
        "+ covers clusters of eu, asia",
        "It is valid",
      ]);
      assert.match(text, /would enter:\n.*\nasia\/a\|Current\|nodes\|5\|0\n\n/);
      assert.match(text, /would leave:\n.*\nus\/a\|Current\|nodes\|3\|0\n\n/);
      assert.match(text, /^nodes\|6\|0\|5\|0\|\S+ over by 1$/m);
      assert.match(text, /^kept\|nodes\|1\|0\|4\|may not get 3 of its guarantee$/m);
      assert.match(text, /over together:\n.*\nasia\/a.*\neu\/a.*$/);
      assert.equal((await fleet.api.listQuotas({})).cursor, cursor);
    });

    it("takes a CapacityQuota that is new or lowered", async () => {
      const { run } = await threeMembers();
      const input = asInput(aQuota("main", { nodes: 2 }), aQuota("new", { cpu: 16 }));
      const [text, json] = await Promise.all(
        ["table", "json"].map((each) => run(`diff -f - --cluster us/a -o ${each}`, input)),
      );
      assert.match(
        text.stdout,
        /quota "main" differs[^]*over by 1[^]*:3: quota "new" is new\n {2}\+ limits cpu=16/,
      );
      assert.deepEqual(
        JSON.parse(json.stdout).quotas.map(({ cluster, name, changed, usage }) => [
          cluster,
          name,
          changed,
          usage.headroom,
        ]),
        [
          ["us/a", "main", true, { nodes: "0" }],
          ["us/a", "new", true, { cpu: "4" }],
        ],
      );
    });

    it("shows no effect of a rejected edit, or of one with a misspelt key", async () => {
      const { fleet, run } = await threeMembers();
      const rules = [
        { expression: "object.kind != 'FleetQuota' || object.spec.limits.resources.nodes < 50" },
      ];
      await fleet.hub.register(aPolicy("modest", { rules }, { fleetQuotas: true }));
      const misspelt = main(10);
      misspelt.spec.selectr = {};
      const { code, stdout } = await run("diff -f -", asInput(main(99), misspelt));
      assert.equal(code, 1);
      assert.match(
        stdout,
        /by modest: .*\n {2}Generation 1 would stay enforced.\n\n.*:3: .* differs\n.*selectr.*\n.*enforced.\n$/,
      );
    });

    it("shows shares that only change places", async () => {
      const two = ["a", "b"].map((name) => ({ name, guaranteed: { nodes: 1 } }));
      const { run } = await threeMembers(main(10, ["eu"], { shares: two }));
      const { stdout } = await run("diff -f -", asInput(main(10, ["eu"], { shares: two.toReversed() })));
      assert.match(stdout, /- guarantees .*"a".*\n.*"b"[^]*\+ guarantees .*"b".*\n.*"a"/);
    });
  });
});

describe("commands on a service from before fleet quotas", function () {
  this.timeout(120_000);
  const release = needsRelease();
  let service;
  after(() => service?.stop());

  it("list and describe what it has, and ask for an upgrade for the rest", async () => {
    service = await serve(["--manifests", "examples/fleet"], { main: release.main });
    const [all, cluster, ofFleet, diff] = await Promise.all(
      [
        "get quotas -A",
        "describe cluster eu/prod",
        "get fleetquotas",
        "diff -f examples/fleet/quotas.yaml",
      ].map((words) =>
        quorate([...words.split(" "), "--server", service.addresses.grpc, "--timeout", "20s"]),
      ),
    );
    assert.deepEqual(
      [all, cluster, ofFleet, diff].map(({ code }) => code),
      [0, 0, 2, 2],
    );
    assert.match(all.stdout, /^us\/prod +gpus /m);
    for (const { stderr } of [ofFleet, diff]) assert.match(stderr, /upgrade/);
  });
});
