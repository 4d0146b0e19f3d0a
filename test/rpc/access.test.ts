import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createClient } from "@connectrpc/connect";
import { Kind, Quorate, Validity } from "../../clients/typescript/index.js";
import { HubAuthority } from "../../src/apiserver/authority.js";
import { KubeClient } from "../../src/apiserver/client.js";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { keepRecordingEvents } from "../../src/controllers/events/controller.js";
import { MINUTE } from "../../src/model/limits.js";
import { anAccount, backdated, mayDo } from "../support/accounts.js";
import { admissionOf } from "../support/admission.js";
import { asking } from "../support/assignments.js";
import { aFleetQuota, anAsk, aNode, aPolicy, aQuota, aReporter } from "../support/builders.js";
import { collect, connectTo, refused, TRANSPORTS } from "../support/clients.js";
import { QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { aFleet } from "../support/fleet.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aNamespace,
  aProfile,
} from "../support/fleet-objects.js";
import { scratchFolder } from "../support/folder.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { listening } from "../support/listening.js";
import { needs } from "../support/programs.js";
import { quorate, serve } from "../support/service.js";
import { aNewClaim, POOL } from "../support/stand-ins/karpenter.js";

const READ = mayDo("list", "inventories");
const RESERVE = mayDo("create", "reservations");
const VALIDATE = mayDo("update", "validators");
const ADMINISTER = [mayDo("delete", "reservations"), mayDo("delete", "validators")];
const RECOVER = [
  ...["get", "update"].map((verb) => mayDo(verb, "backups")),
  ...["create", "delete"].map((verb) => mayDo(verb, "bypasses")),
];

const GENERATED = new URL("../../src/gen/quorate/v1/", import.meta.url);
const files = await Promise.all(readdirSync(GENERATED).map((name) => import(new URL(name, GENERATED).href)));
/** Every RPC in the schema, whether or not the service has heard of it. */
const METHODS = files.flatMap((file) =>
  Object.values(file).flatMap((each) => (each.kind === "service" ? each.methods : [])),
);

/** A request that is well-formed for any method, which takes the fields that it has. */
function aimedAt({ input }, cluster, inventory) {
  const validator = input.field.validator?.message ? aReporter("judge", { cluster }) : "judge";
  return {
    cluster,
    inventory,
    input: { parameters: { inventory } },
    validator,
    name: "all",
    spec: {},
    id: "any",
    asks: [anAsk(1)],
    quota: "all",
    uid: "u",
    generation: 1n,
    validity: Validity.VALID,
    explain: true,
    includeUnhealthy: true,
  };
}

const textOf = (value) =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));

describe("access control, by a real API server's RBAC", function () {
  this.timeout(60_000);
  needs(...KUBE_PROGRAMS);
  const folder = scratchFolder();

  let kube, accounts, fleet, service;
  const endings = [];
  before(async () => {
    kube = await startKube({ crds: ["NodePool"] });
    await kube.apply(...["eu", "secret", "later"].map((name) => aNamespace(name)));
    const grants = {
      stranger: {},
      reader: { eu: [READ], later: [READ] },
      first: { eu: [READ, RESERVE, VALIDATE] },
      second: { eu: [READ, RESERVE, VALIDATE] },
      narrow: { eu: [mayDo("create", "reservations", ["prod"]), mayDo("update", "validators", ["mine"])] },
      boss: { eu: [READ, RESERVE, VALIDATE, ...ADMINISTER, ...RECOVER] },
      chief: { "": RECOVER },
      everywhere: { "": [READ, VALIDATE, { nonResourceURLs: ["/metrics"], verbs: ["get"] }] },
    };
    const made = Object.entries(grants).map(async ([name, granted]) => [
      name,
      await anAccount(kube, name, granted),
    ]);
    accounts = Object.fromEntries(await Promise.all(made));
  });
  after(() => kube?.stop());
  afterEach(async () => {
    for (const end of endings.splice(0).reverse()) await end();
  });

  /** All that is in the inventory "secret", or only on the hub, has that word in its name. */
  async function start({ audience, keep = { yes: 200, no: 200 } } = {}) {
    const listed = ["eu/prod", "eu/shared", "secret/secret-a", "secret/secret-alias"];
    fleet = await aFleet([
      ...["eu", "secret"].map((name) => aNamespace(name, { set: `${name}-set` })),
      ...listed.map((name) => aProfile(name)),
      aCapiCluster("secret/secret-alias"),
      aNamespace("secret-team", { labels: asking("secret/secret-a") }),
      aMachineDeployment("secret/secret-group", { cluster: "secret-a", replicas: 1 }),
      aMachine("secret/secret-machine", { cluster: "secret-a" }),
    ]);
    await fleet.hub.apply(aQuota("secret-of-hub", { nodes: 1 }), aNode("secret-of-hub"));
    await fleet.watch("eu/prod", [aQuota("all", { nodes: 9 }), aNode("ours")]);
    for (const name of ["secret/secret-alias", "eu/shared"])
      await fleet.watch(name, [aQuota("all", { nodes: 9 })], { identity: "shared" });
    const hidden = await fleet.watch("secret/secret-a", [
      aQuota("secret-quota", { nodes: 4 }),
      aNode("secret-node", { capacity: { "example.com/secret": 1 } }),
    ]);
    await hidden.reserve(anAsk(9, { minCount: 1 }), { id: "secret-id", autoscaler: "secret" });
    await hidden.register(aPolicy("secret-judge", {}, { cluster: "secret/secret-a" }));

    const stopping = new AbortController();
    const client = new KubeClient(loadKubeConfig({ file: kube.kubeconfig }), 1000, stopping.signal);
    service = await listening(fleet, {
      extras: { access: { authority: new HubAuthority(client, audience, keep), recheck: 50 } },
    });
    endings.push(() => stopping.abort(), service.stop);
  }

  function withToken(token, protocol) {
    const clients = connectTo(service.addresses, protocol, token);
    endings.push(clients.disconnect);
    return clients;
  }
  const as = (name, protocol) => withToken(accounts[name].token, protocol);

  /** A call's answer, or a stream's first message. */
  async function ask({ transport }, method, request) {
    const answer = createClient(method.parent, transport)[method.localName](request);
    if (method.methodKind === "unary") return answer;
    for await (const message of answer) return message;
  }

  for (const protocol of TRANSPORTS) {
    it(`guards every RPC in the schema, over ${protocol}`, async () => {
      await start();
      const expired = withToken(backdated(kube, accounts.boss.token, 2 * 3600), protocol);
      const [nobody, stranger, boss] = [
        withToken(undefined, protocol),
        as("stranger", protocol),
        as("boss", protocol),
      ];
      assert.ok(METHODS.length >= 22);
      for (const method of METHODS) {
        const ours = aimedAt(method, "eu/prod", "eu");
        await refused(ask(nobody, method, ours), "Unauthenticated", "TOKEN_MISSING");
        await refused(ask(expired, method, ours), "Unauthenticated", "TOKEN_INVALID");
        await refused(
          ask(stranger, method, ours),
          "PermissionDenied",
          "FORBIDDEN",
          /default:stranger" needs "\w+" on \w+\.quorate\.dev/,
        );
        if (["ListInventories", "ListClusterUsage", "GetServerInfo"].includes(method.name)) continue;
        // Whether or not there is such a thing.
        for (const [cluster, inventory] of [
          ["secret/secret-a", "secret"],
          ["none/none", "none"],
          ...(method.input.field.cluster ? [["local", ""]] : []),
        ]) {
          await refused(
            ask(boss, method, aimedAt(method, cluster, inventory)),
            "PermissionDenied",
            "FORBIDDEN",
          );
        }
      }
      // So it was the time, and not the signature, that the expired one failed by.
      await withToken(backdated(kube, accounts.boss.token, 5), protocol).inventory.getInventory({});
    });
  }

  it("keeps backups and bypasses to those who have the rights cluster-wide", async () => {
    await start();
    const bypass = { cluster: "eu/prod", duration: { seconds: 60n }, reason: "test" };
    await refused(as("boss").admin.startBypass(bypass), "PermissionDenied", "FORBIDDEN", /cluster-wide/);

    const chief = new Quorate({ address: service.addresses.grpc, token: accounts.chief.token });
    endings.push(() => chief.close());
    await chief.startBypass(bypass);
    assert.match((await as("reader").admin.getBypass({ cluster: "eu/prod" })).bypass.actor, /:chief$/);
    assert.equal((await chief.endBypass({ cluster: "*" })).ended.length, 1);
    assert.equal((await chief.restore((await chief.backup()).lines, { force: true })).validators, 1);
  });

  it("shows a caller with one inventory nothing of another, in any answer or error", async () => {
    await start();
    const heardBy = async (name) => {
      const caller = as(name);
      const aims = [
        ["", ""],
        ["*", ""],
        ["eu/shared", "eu"],
        ["eu/none", ""],
      ];
      const answers = [];
      for (const method of METHODS) {
        for (const aim of aims)
          answers.push(
            await ask(caller, method, { ...aimedAt(method, ...aim), dryRun: true }).catch(
              ({ message }) => message,
            ),
          );
      }
      return textOf(answers);
    };
    const heard = await heardBy("boss");
    assert.match(heard, /"ours"/);
    assert.doesNotMatch(heard, /.{0,200}secret/);
    const all = await heardBy("everywhere");
    for (const name of [
      "alias",
      "quota",
      "node",
      "id",
      "judge",
      "machine",
      "group",
      "of-hub",
      "set",
      "team",
    ]) {
      assert.match(all, new RegExp(`secret-${name}`));
    }
  });

  it("lets a tenant under a FleetQuota learn no name in another inventory, from any call, refusal, Event or feed", async () => {
    await start();
    const reach = (name, more) => fleet.watch(name, [], more);
    const [ours, theirs] = [await reach("eu/prod"), await reach("secret/secret-a")];
    const { nodeClassRef } = aNewClaim().spec;
    const spec = { template: { spec: { nodeClassRef, requirements: [] } } };
    await kube.apply({ apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "web" }, spec });
    const stopping = new AbortController();
    const { signal } = stopping;
    const client = new KubeClient(loadKubeConfig({ file: kube.kubeconfig }), 10_000, signal);
    const term = {
      get state() {
        return fleet.ledger.state;
      },
      now: () => fleet.ledger.now(),
      signal,
    };
    // The one API server is both the hub and the tenant's cluster.
    const of = (id) => (id === theirs.id ? undefined : { client, quotas: new Map() });
    const recording = keepRecordingEvents(term, { of }, QUIET, 10);
    endings.push(() => (stopping.abort(), recording));

    const kinds = Object.values(Kind).filter((kind) => kind > 0);
    const readers = await Promise.all(
      ["boss", "everywhere"].map(async (name) => {
        const caller = as(name);
        const feed = collect((options) => caller.feed.watch({ kinds }, options));
        endings.push(feed.cancel);
        await eventually(() => assert.ok(feed.messages.length > 0));
        return { caller, feed, answers: [] };
      }),
    );
    const inWeb = anAsk(20, { labels: { [POOL]: "web" } });
    async function callEverything() {
      for (const { caller, answers } of readers) {
        for (const method of METHODS.filter(({ methodKind }) => methodKind === "unary")) {
          for (const [cluster, more] of [
            ["*", { spec: { limits: { resources: { nodes: "0" } } } }],
            ["*", { subject: { case: "spec", value: { limits: { resources: { nodes: "0" } } } }, quota: "" }],
            ["eu/prod", { ask: inWeb, asks: [inWeb], fleetQuota: true }],
            ["", { quota: "" }],
          ]) {
            const request = { ...aimedAt(method, cluster, ""), uid: "", dryRun: true, ...more };
            answers.push(await ask(caller, method, request).catch(({ message }) => message));
          }
        }
      }
      const [tenant] = readers;
      const reserving = { cluster: "eu/prod", id: "r", autoscaler: "ours", group: "web", asks: [inWeb] };
      tenant.answers.push(await tenant.caller.capacity.reserve(reserving));
      const group = aMachineDeployment("eu/workers", { cluster: "prod", replicas: 20, shape: { cpu: 4 } });
      tenant.answers.push(await admissionOf(fleet).scale(group));
      tenant.answers.push(await admissionOf(fleet, { cluster: ours.name }).claim(aNewClaim(["any"])));
    }

    const alone = { tier: "alone" };
    await fleet.apply(aProfile(theirs.name, { labels: alone }));
    const notNamed = (key, name) => ({ matchExpressions: [{ key, operator: "NotIn", values: [name] }] });
    const edit = (inventories, more) =>
      aFleetQuota(
        "all",
        { nodes: 6 },
        {
          uid: "of-fleet",
          clusters: { inventories, selector: notNamed("name", "secret-c") },
          selector: notNamed("kubernetes.io/hostname", "secret-host"),
          shares: [{ name: "west", clusters: { clusterSet: "secret-set" }, guaranteed: { nodes: 5 } }],
          ...more,
        },
      );
    await fleet.hub.apply(
      edit(["eu", "secret"]),
      aFleetQuota("secret-alone", { nodes: 1 }, { clusters: { selector: { matchLabels: alone } } }),
    );
    await theirs.as("secret-user").reserve({
      cluster: theirs.name,
      id: "secret-too",
      autoscaler: "secret",
      group: "secret-pool",
      asks: [anAsk(9)],
    });
    await callEverything();
    await fleet.hub.apply(edit(["eu", "secret"], { requireCurrent: true }), edit(["eu", "secret!"]));
    await fleet.pass(2 * MINUTE, { unseen: [theirs] });
    await callEverything();
    await fleet.hub.apply(edit(["eu"]), aFleetQuota("last", { nodes: 99 }));

    const events = await eventually(async () => {
      const { items } = await kube.call("GET", "/api/v1/namespaces/default/events");
      const under = items.filter(({ involvedObject }) => ["all", "web"].includes(involvedObject.name));
      assert.deepEqual(under.map(({ involvedObject, reason }) => `${involvedObject.kind} ${reason}`).sort(), [
        "CapacityQuota ScaleUpDenied",
        "FleetQuota ClusterLeft",
        "FleetQuota ScaleUpDenied",
        "NodePool ScaleUpDenied",
      ]);
      return under;
    });
    for (const { feed } of readers) await eventually(() => assert.match(textOf(feed.messages), /"last"/));
    const [heard, all] = readers.map(({ answers, feed }) => textOf([answers, feed.messages, events]));
    assert.equal(heard.includes("secret"), false, heard.slice(0, heard.indexOf("secret") + 50).slice(-400));
    for (const sign of [
      /guaranteed to the share/,
      /"others"/,
      /that you may not see/,
      /EditRejected/,
      /FleetNotCurrent/,
      /"fleetUsage"/,
      /"clusterUsage"/,
    ])
      assert.match(heard, sign);
    for (const name of [
      "secret-c",
      "secret-host",
      "secret-set",
      "secret-alone",
      "secret!",
      "secret-id",
      "secret-user",
      "secret-group",
    ])
      assert.ok(all.includes(name), name);
  });

  it("sends a reader the changes of its inventories alone, also of one that is made later", async () => {
    await start();
    const feed = collect((options) => as("reader").feed.watch({}, options));
    await eventually(() => assert.ok(feed.messages.length > 0));
    await fleet.apply(aProfile("secret/secret-b"), aProfile("later/new"));
    await fleet.hub.apply(aNode("secret-too"));
    await fleet.apply(aProfile("eu/last"));
    await eventually(() => assert.match(textOf(feed.messages), /later\/new.*eu\/last/));
    assert.doesNotMatch(textOf(feed.messages), /secret/);
    feed.cancel();
  });

  it("leaves out nothing that a caller may see, though its namespace was no inventory when the call began", async () => {
    await start();
    await fleet.apply(aMachine("later/stray", { cluster: "none" }), aMachine("other/secret"));
    const { machines } = await as("reader").inventory.listMachines({});
    assert.deepEqual(
      machines.map(({ name }) => name),
      ["stray"],
    );
  });

  it("lets a caller with one inventory use the command line", async () => {
    await start();
    const token = folder.write("token", accounts.boss.token);
    const run = (line) =>
      quorate([
        ...line.split(" "),
        "--server",
        service.addresses.grpc,
        "--token-file",
        token,
        "--timeout",
        "10s",
      ]);
    for (const line of ["describe cluster shared", "reserve --cluster prod --like ours"]) {
      const { code, stdout, stderr } = await run(line);
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stdout + stderr, /secret/);
    }
    assert.match((await run("get quotas")).stderr, /cluster-wide.*name one of your clusters with --cluster/);
  });

  it("lets a reader only read, and narrows by resourceNames", async () => {
    await start();
    const reserve = (name, cluster) => as(name).capacity.reserve({ cluster, id: name, asks: [anAsk(1)] });
    const register = (name, ...validator) =>
      as(name).validator.registerValidator({ validator: aReporter(...validator) });
    await refused(
      reserve("reader", "eu/prod"),
      "PermissionDenied",
      "FORBIDDEN",
      /"create" on reservations\.quorate\.dev "prod" in the namespace "eu"/,
    );
    await refused(register("reader", "mine", { cluster: "eu/*" }), "PermissionDenied");
    assert.equal((await reserve("narrow", "eu/prod")).reservation.owner, accounts.narrow.identity);
    await refused(reserve("narrow", "eu/shared"), "PermissionDenied");
    await register("narrow", "mine", { cluster: "eu/*" });
    await refused(register("narrow", "other", { cluster: "eu/*" }), "PermissionDenied");
    await refused(
      register("boss", "wide", { cluster: "*" }),
      "PermissionDenied",
      "FORBIDDEN",
      /cluster-wide/,
    );
    await register("everywhere", "wide", { cluster: "*" });
  });

  it("keeps one autoscaler from reporting, replacing or releasing for another, but not an administrator from removing", async () => {
    await start();
    const [first, second, boss] = ["first", "second", "boss"].map((name) => as(name));
    const [cluster, validator] = ["eu/prod", aReporter("judge", { cluster: "eu/*" })];
    await first.validator.registerValidator({ validator });
    await first.capacity.reserve({ cluster, id: "held", asks: [anAsk(1)] });
    const { uid } = (await first.quota.getQuota({ cluster, name: "all" })).quota;
    const report = {
      cluster,
      validator: "judge",
      quota: "all",
      uid,
      generation: 1n,
      validity: Validity.VALID,
    };

    for (const call of [
      () => second.validator.reportVerdict(report),
      () => boss.validator.reportVerdict(report),
      () => second.validator.registerValidator({ validator: { ...validator, revision: 9 } }),
      () => second.validator.unregisterValidator({ cluster: "eu/*", name: "judge" }),
      () => second.capacity.releaseReservation({ cluster, id: "held" }),
      () => second.capacity.renewReservation({ cluster, id: "held" }),
    ])
      await refused(call(), "PermissionDenied", "NOT_OWNER");
    await refused(second.capacity.reserve({ cluster, id: "held", asks: [anAsk(1)] }), "AlreadyExists");
    await refused(
      first.validator.registerValidator({ validator: { ...validator, mayRevoke: true } }),
      "PermissionDenied",
      "ADMINISTRATOR_NEEDED",
    );

    await first.validator.reportVerdict(report);
    await boss.capacity.releaseReservation({ cluster, id: "held" });
    await boss.validator.unregisterValidator({ cluster: "eu/*", name: "judge" });
    await boss.validator.registerValidator({ validator: { ...validator, mayRevoke: true } });
  });

  it("takes the permission for all of a validator's scope to report for it, whoever registered it", async () => {
    await start();
    await fleet.api.registerValidator({ validator: aReporter("wide") });
    const { uid } = (await fleet.api.getQuota({ cluster: "eu/prod", name: "all" })).quota;
    const report = {
      cluster: "eu/prod",
      validator: "wide",
      quota: "all",
      uid,
      generation: 1n,
      validity: Validity.VALID,
    };
    await refused(
      as("first").validator.reportVerdict(report),
      "PermissionDenied",
      "FORBIDDEN",
      /cluster-wide/,
    );
    await as("everywhere").validator.reportVerdict(report);
  });

  it("ends a stream when its reader's access changes, and the client starts again with what it may now see", async () => {
    await start();
    const account = await anAccount(kube, "moving", { eu: [READ] });
    const client = new Quorate({ address: service.addresses.grpc, cluster: "", token: account.token });
    endings.push(() => client.close());
    const failures = [];
    const updates = client.watch({}, { onRetry: (error) => failures.push(error.code) });
    assert.doesNotMatch(textOf((await updates.next()).value), /secret/);

    await account.grant("secret", [READ]);
    const { value } = await updates.next();
    assert.deepEqual(
      [failures, value.reset, /secret-node/.test(textOf(value))],
      [["OUT_OF_RANGE"], true, true],
    );
  });

  it("ends a stream whose token has gone, and the client resumes with the file's new one", async () => {
    await start();
    const [old, renewed] = [await anAccount(kube, "old", { eu: [READ] }), accounts.reader];
    // The API server goes on taking a token for a minute after it expires.
    const file = folder.write("token", `${backdated(kube, old.token, 3600 + 58)}\n`);
    const client = new Quorate({ address: service.addresses.grpc, cluster: "eu/prod", token: { file } });
    endings.push(() => client.close());
    const failures = [];
    const updates = client.watch({}, { onRetry: (error) => failures.push(error.reason) });
    await updates.next();
    folder.write("token", renewed.token);
    while (failures.length === 0) assert.equal((await updates.next()).value.reset, false);
    assert.deepEqual(failures, ["TOKEN_EXPIRED"]);
  });

  it("takes only tokens for its audience, if it has one", async () => {
    await start({ audience: "quorate" });
    await refused(as("reader").inventory.getInventory({}), "Unauthenticated");
    await withToken(await accounts.reader.newToken(["quorate"])).inventory.getInventory({});
  });

  it("goes by cached answers while the hub is away, and tells other callers so", async () => {
    await start({ keep: { yes: 60_000, no: 60_000 } });
    await as("reader").inventory.getInventory({});
    kube.signal("SIGSTOP");
    endings.push(() => kube.signal("SIGCONT"));
    await as("reader").inventory.getInventory({});
    await refused(as("boss").inventory.getInventory({}), "Unavailable", "HUB_UNAVAILABLE");
    kube.signal("SIGCONT");
    await as("boss").inventory.getInventory({});
  });

  it("guards the built program, with its metrics, and logs no token", async () => {
    const program = await serve(["--kubeconfig", kube.kubeconfig, "--auth", "kubernetes"]);
    endings.push(() => program.stop());
    const get = (...more) =>
      quorate(["get", "clusters", "--server", program.addresses.grpc, "--timeout", "10s", ...more]);
    const [without, within] = await Promise.all([
      get(),
      get("--token-file", folder.write("token", accounts.everywhere.token)),
    ]);
    assert.deepEqual([without.code, within.code], [2, 0], within.stderr);
    assert.match(without.stderr, /give --token-file/);

    const scrape = async (token) =>
      (
        await fetch(`http://${program.addresses.http}/metrics`, {
          headers: token && { authorization: `Bearer ${token}` },
        })
      ).status;
    assert.deepEqual(
      await Promise.all([undefined, accounts.boss.token, accounts.everywhere.token].map(scrape)),
      [401, 403, 200],
    );
    assert.ok(!program.process.output().includes(accounts.everywhere.token));
    assert.throws(() => new Quorate({ address: "quorate.example.com:7420", token: "t" }), /only over TLS/);
  });
});
