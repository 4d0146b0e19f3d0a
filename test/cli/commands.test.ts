import assert from "node:assert/strict";
import { Command } from "commander";
import { COMMANDS } from "../../src/cli/commands.js";
import { aNode, aQuota, someNodes, TYPE, ZONE } from "../support/builders.js";
import { aStage } from "../support/stage.js";

describe("the client commands", () => {
  const stage = aStage();
  const labels = { [TYPE]: "c5.large", [ZONE]: "a" };
  const fleet = [
    aQuota("c5", { nodes: 10 }, { select: { [TYPE]: "c5.large" } }),
    ...someNodes(4, { labels }),
    aNode("bare"),
  ];
  const said = ({ code, stdout, stderr }) => [code, (stdout + stderr).trimEnd()];

  it("check, reserve and release room", async () => {
    const { cluster, run } = await stage.service(fleet);
    const short = (left, asked) => `\n  quota "c5" allows 10 nodes: ${left} left, ${asked} asked for`;

    assert.deepEqual(said(await run("check --like node-0 --count 8")), [
      1,
      `There is no room for 8 nodes.${short(6, 8)}`,
    ]);
    assert.deepEqual(said(await run("reserve --id up --like node-0 --count 8 --min-count 1 --ttl 2h")), [
      0,
      `Reserved 6 of 8 nodes as "up", expiring in 120m.${short(6, 8)}`,
    ]);
    const either = ["-l", `${TYPE} in (c5.large,m5.large)`, "--capacity", "cpu=2"];
    assert.deepEqual(said(await run(["reserve", ...either])), [
      1,
      `Denied: there is no room for 1 node.${short(0, 1)}`,
    ]);
    assert.deepEqual(said(await run("release up --keep-open 1")), [0, 'Reservation "up" keeps 1 slot open.']);
    assert.deepEqual(await cluster.usage("c5"), [4, 1]);
  });

  it("say how long a reservation may last", async () => {
    const { run } = await stage.service(fleet);
    assert.match((await run("reserve --like node-0 --ttl 720h")).stderr, /Use at most 24h/);
  });

  it("get objects by kind, name and label", async () => {
    const { run } = await stage.service(fleet);
    const [selected, one, none, clusters] = await Promise.all([
      run(["get", "nodes", "-l", `${ZONE} notin (a)`, "-o", "json"]),
      run("get CapacityQuota c5 -o json"),
      run("get reservations"),
      run("get clusters"),
    ]);
    assert.deepEqual(
      JSON.parse(selected.stdout).nodes.map(({ name }) => name),
      ["bare"],
    );
    assert.equal(JSON.parse(one.stdout).usage.used.nodes, "4");
    assert.deepEqual(none, { code: 0, stdout: "", stderr: "No reservations found.\n" });
    assert.match(clusters.stdout, /^local .* Current .*cpu=20,nodes=5/m);
  });

  it("describe a quota's generations and holders, and a cluster", async () => {
    const { cluster, run } = await stage.service(fleet);
    await cluster.apply(aQuota("c5", { nodes: "many" }));
    const [quota, local] = await Promise.all([run("describe quota c5"), run("describe cluster local")]);
    assert.match(quota.stdout, /Held by:\n {2}4 nodes of type c5.large\n/);
    assert.match(quota.stdout, /2: Invalid, [^]*"many" is not a quantity[^]*1: Valid, enforced/);
    assert.match(local.stdout, /Sync: +Current[^]*c5 +2 +Invalid +1 +nodes +4/);
  });

  it("try validators out, and apply all of a file or none", async () => {
    const { cluster, run } = await stage.service(fleet);
    const names = async () => (await cluster.api.listValidators({})).validators.map(({ name }) => name);
    const input = "- name: strict\n  revision: 2\n  policy: { allowedResources: [cpu] }\n";

    const tried = await run("validator apply -f - --dry-run", { input });
    assert.deepEqual([tried.code, await names()], [1, []]);
    assert.match(tried.stdout, /would reject 1 quota\n {2}c5 in local: .*nodes/);
    assert.deepEqual([(await run("validator apply -f -", { input })).code, await names()], [0, ["strict"]]);
    const older = `- { name: another, reporting: {} }\n${input.replace("2", "1")}`;
    assert.deepEqual(
      [(await run("validator apply -f -", { input: older })).code, await names()],
      [2, ["strict"]],
    );
  });

  it("advise commands, where the service advises calls", async () => {
    const { run } = await stage.service();
    assert.deepEqual((await Promise.all([run("describe quota nope"), run("why --cluster a/b")])).map(said), [
      [2, 'error: there is no quota "nope"; "quorate get quotas" lists them'],
      [2, 'error: there is no cluster "a/b"; "quorate get clusters" lists the clusters'],
    ]);
  });

  it("each show examples in their help", async () => {
    let help = "";
    const program = new Command().configureOutput({ writeOut: (text) => (help = text) });
    for (const [name, [, load]] of Object.entries(COMMANDS)) (await load()).define(program.command(name));
    for (const command of program.commands.flatMap((each) => [each, ...each.commands])) {
      command.outputHelp();
      assert.match(help, new RegExp(`Examples:\\n  quorate (validator |cluster )?${command.name()}`));
    }
  });
});
