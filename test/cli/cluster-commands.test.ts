import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { load } from "js-yaml";
import { crdOf } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aMachinePool,
  aMachineSet,
  aNamespace,
  aProfile,
} from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, LIMITED_USER, pathOf, startKube } from "../support/kube.js";
import { needs } from "../support/programs.js";
import { QUORATE } from "../support/service.js";

/** Standard input passes for a terminal. */
const ON_A_TERMINAL = { NODE_OPTIONS: "--import=data:text/javascript,process.stdin.isTTY=true" };

const SCALARS = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: TestMachineTemplate
metadata: { name: NAME, namespace: types }
spec:
  flags: [true, yes, Off, n, "yes", !!str no, tRue]
  integers: [3, -3, +3, 0644, 0o17, 0x1F, 0b11, 1_000, 9007199254740993, !!int "7", "3"]
  decimals: [1.5, .5, 1e3, 089, 1.10]
  texts: [2026-01-01, 12:30, 1.2.3, 16Gi, _1, 1e999]
  nothing: [~, null]
  keys: { 1: a, on: b }
  base: &base { a: 1 }
  merged: { <<: *base, b: 2 }
`;

describe("quorate cluster, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);

  let kube, home;
  before(async () => {
    home = mkdtempSync(join(tmpdir(), "quorate-"));
    const kinds = [
      "Cluster",
      "ClusterProfile",
      "MachineDeployment",
      "MachineSet",
      "MachinePool",
      "TestMachineTemplate",
    ];
    kube = await startKube({ crds: kinds });
    // Without the schema, which would refuse a Machine that names no cluster.
    const machines = crdOf("Machine");
    const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    for (const version of machines.spec.versions) version.schema = { openAPIV3Schema: anything };
    await kube.installCrd(machines);
  });
  after(async () => {
    await kube?.stop();
    rmSync(home, { recursive: true, force: true });
  });

  /** The program runs with nothing of this user's: no variables, and an empty home. */
  function start(words, env = {}) {
    const options = { env: { HOME: home, KUBECONFIG: kube.kubeconfig, ...env }, timeout: 60_000 };
    const run = { output: "" };
    run.done = new Promise((resolve) => {
      run.child = execFile(
        process.execPath,
        [QUORATE, "cluster", ...words.split(" ")],
        options,
        (_, stdout, stderr) => resolve({ code: run.child.exitCode, stdout, stderr }),
      );
    });
    for (const stream of [run.child.stdout, run.child.stderr])
      stream.on("data", (text) => (run.output += text));
    return run;
  }
  function cluster(words, { input = "", env = {} } = {}) {
    const { child, done } = start(words, env);
    child.stdin.end(input);
    return done;
  }
  const create = (flags, ...objects) =>
    cluster(`create -f - ${flags}`.trim(), { input: objects.map((each) => JSON.stringify(each)).join("\n") });
  const says = (run, pattern) => eventually(() => assert.match(run.output, pattern), 30_000);
  const exits = (result, code) => assert.equal(result.code, code, result.stdout + result.stderr);

  const changed = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });
  const nowhere = (object) => changed(object, { namespace: undefined });
  const aSecret = (namespace, name) => ({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name } });
  /** The names of those of the objects that are on the hub. */
  async function present(...objects) {
    const stored = await Promise.all(objects.map((each) => kube.get(each)));
    return stored.flatMap((each) => each?.metadata.name ?? []);
  }

  describe("create", () => {
    it('uses the manifest\'s namespace, -n or "default", and takes one name in each', async () => {
      const prod = nowhere(aCapiCluster("any/prod"));
      const role = {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: "prod" },
      };
      const list = { apiVersion: "v1", kind: "List", items: [aSecret(undefined, "key"), role] };
      await kube.apply(aNamespace("us"), aProfile("us/prod"));
      const [named, ...others] = await Promise.all([
        create("", aCapiCluster("eu/prod"), list),
        create("-n us", aNamespace("us"), prod, aProfile("us/prod")),
        create("", prod),
      ]);
      for (const result of [named, ...others]) exits(result, 0);
      assert.equal(
        named.stdout,
        "Namespace eu created\nCluster eu/prod created\nSecret eu/key created\nClusterRole prod created\n",
      );
      const clusters = ["default", "eu", "us"].map((namespace) => aCapiCluster(`${namespace}/prod`));
      assert.deepEqual(await present(...clusters, aSecret("eu", "key"), role), [
        "prod",
        "prod",
        "prod",
        "key",
        "prod",
      ]);
    });

    it("creates nothing after a conflict, an invalid object, a twin or a -n that differs", async () => {
      await kube.apply(aNamespace("taken"), aCapiCluster("taken/prod"));
      const [near, far] = [aSecret("taken", "key"), aSecret("new", "key")];
      const cases = [
        [
          create("", near, far, aCapiCluster("taken/prod")),
          /<stdin>:3: Cluster taken\/prod: .*already exists/,
        ],
        [create("", far, { ...aSecret("new", "odd"), dta: {} }), /Secret new\/odd: .*unknown field "dta"/],
        [create("", far, far), /Secret new\/key is also at <stdin>:1/],
        [create("-n new", near), /in the namespace "taken", but -n says "new"/],
      ];
      for (const [running, complaint] of cases) {
        exits(await running, 2);
        assert.match((await running).stderr, complaint);
      }
      assert.deepEqual(await present(near, aNamespace("new")), []);
    });

    it("sends the values that kubectl sends", async () => {
      exits(await cluster("create -f -", { input: SCALARS.replace("NAME", "ours") }), 0);
      await kube.kubectl(["create", "--validate=false", "-f", "-"], SCALARS.replace("NAME", "theirs"));
      const specs = await kube.kubectl([
        "get",
        "testmachinetemplates",
        "-n",
        "types",
        "-o",
        'jsonpath={range .items[*]}{.spec}{"\\n"}{end}',
      ]);
      const [ours, theirs] = specs.split("\n");
      assert.equal(ours, theirs);
      assert.match(ours, /420,15,31,3,1000,9007199254740993/);
    });

    it("says what was made when it fails half way", async () => {
      // Each passes a dry run alone, but the two want one address.
      const aService = (name) => ({
        ...aSecret("half", name),
        kind: "Service",
        spec: { clusterIP: "127.0.100.9", ports: [{ port: 80 }] },
      });
      const objects = [aService("first"), aService("second"), aCapiCluster("half/prod")];
      const result = await create("", ...objects);
      exits(result, 2);
      assert.equal(result.stdout, "Namespace half created\nService half/first created\n");
      assert.match(
        result.stderr,
        /Service half\/second was not created: .*\nCluster half\/prod was not tried\n.* 2 of 4/,
      );
      assert.deepEqual(await present(...objects), ["first"]);
    });
  });

  describe("delete", () => {
    const aWholeCluster = (namespace, name) => [
      aCapiCluster(`${namespace}/${name}`),
      aMachineDeployment(`${namespace}/${name}-md`, { cluster: name }),
      aMachinePool(`${namespace}/${name}-pool`, { cluster: name }),
      aMachineSet(`${namespace}/${name}-set`, { cluster: name }),
      aMachine(`${namespace}/${name}-named`, { cluster: name }),
      aMachine(`${namespace}/${name}-labelled`, { labels: { "cluster.x-k8s.io/cluster-name": name } }),
      aMachine(`${namespace}/${name}-owned`, { owners: { MachineSet: `${name}-set` } }),
    ];
    const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

    it("removes one of two clusters, and leaves the other, a namesake and an ambiguous Machine", async () => {
      const doomed = aWholeCluster("two", "a");
      const others = [
        ...aWholeCluster("two", "b"),
        ...aWholeCluster("other", "a"),
        aMachine("two/stray"),
        aProfile("two/a"),
      ];
      await kube.create(aNamespace("two"), aNamespace("other"));
      await kube.create(...doomed, ...others);

      const result = await cluster("delete a -n two --yes");
      exits(result, 0);
      assert.match(result.stdout, /Machine two\/stray, which names no cluster/);
      const order = [...result.stdout.matchAll(/^(\w+) \S+ deleted$/gm)].map(([, kind]) => kind);
      assert.deepEqual(
        [...new Set(order)],
        ["Cluster", "MachineDeployment", "MachinePool", "MachineSet", "Machine"],
      );
      assert.deepEqual(await present(...doomed, ...others), namesOf(others));
    });

    it("deletes nothing without consent, after a forbidden list, or of a paused cluster", async () => {
      const paused = {
        ...changed(aCapiCluster("safe/paused"), { finalizers: ["test.dev/hold"] }),
        spec: { paused: true },
      };
      const objects = [...aWholeCluster("safe", "a"), paused];
      await kube.create(aNamespace("safe"));
      await kube.create(...objects);
      await kube.allow(LIMITED_USER, "all-but-profiles", [
        { apiGroups: ["cluster.x-k8s.io"], resources: ["*"], verbs: ["*"] },
      ]);

      const cases = [
        [cluster("delete safe/a", { input: "y\n", env: { QUORATE_YES: "true" } }), 2, /no terminal .* --yes/],
        [cluster("delete safe/a", { input: "\n", env: ON_A_TERMINAL }), 1, /Nothing was deleted/],
        [
          cluster(`delete safe/a --yes --kubeconfig ${kube.limitedKubeconfig}`),
          2,
          /cannot list clusterprofiles/,
        ],
        [cluster("delete safe/paused --yes"), 2, /is paused/],
      ];
      for (const [running, code, complaint] of cases) {
        exits(await running, code);
        assert.match((await running).stderr, complaint);
      }
      assert.deepEqual(await present(...objects), namesOf(objects));
      assert.equal((await kube.get(paused)).metadata.deletionTimestamp, undefined);
    });

    it("spares a Cluster that was made again while it asked", async () => {
      const [prod, machine] = [aCapiCluster("again/prod"), aMachine("again/one", { cluster: "prod" })];
      await kube.apply(aNamespace("again"), prod, machine);
      const run = start("delete again/prod", ON_A_TERMINAL);
      await says(run, /\[y\/N\]/);
      await kube.delete(prod);
      await kube.create(prod);
      run.child.stdin.write("y\n");
      exits(await run.done, 2);
      assert.match(run.output, /replaced by another/);
      assert.deepEqual(await present(prod, machine), ["prod", "one"]);
    });

    it("touches no Machine until the Cluster's finalizer is gone, and then only those still its own", async () => {
      const prod = changed(aCapiCluster("held/prod"), { finalizers: ["cluster.cluster.x-k8s.io"] });
      const machines = [aMachine("held/implied"), aMachine("held/moved", { cluster: "prod" })];
      await kube.apply(aNamespace("held"), prod, ...machines);
      const impatient = await cluster("delete held/prod --yes --wait 10ms");
      exits(impatient, 2);
      assert.match(impatient.stderr, /still waits for cluster.cluster.x-k8s.io/);
      assert.deepEqual(await present(...machines), ["implied", "moved"]);

      const run = start("delete held/prod --yes");
      await says(run, /is being deleted/);
      await kube.call("PATCH", pathOf(machines[1]), { spec: { clusterName: "other" } });
      await kube.call("PATCH", pathOf(prod), { metadata: { finalizers: null } });
      exits(await run.done, 0);
      assert.deepEqual(await present(prod, ...machines), ["moved"]);
    });
  });

  describe("validate", () => {
    before(() =>
      kube.apply(
        aNamespace("check"),
        aCapiCluster("check/good"),
        aMachine("check/joined", { cluster: "good", node: "node-1" }),
        aCapiCluster("check/bad", { conditions: { ControlPlaneAvailable: "False" } }),
        aMachine("check/up", { cluster: "bad", node: "node-2" }),
        aMachine("check/late", { cluster: "bad" }),
        aMachinePool("check/pool", { cluster: "bad", providerIDs: ["test://1"] }),
      ),
    );

    it("exits with 1 and lists the machines without a node, and with 2 for an unknown cluster", async () => {
      const [bad, unknown] = await Promise.all([
        cluster("validate bad -n check"),
        cluster("validate check/none"),
      ]);
      exits(bad, 1);
      assert.deepEqual(
        bad.stdout
          .trimEnd()
          .split("\n")
          .slice(3)
          .map((line) => line.split(/ {3,}/)),
        [
          ["Cluster", "bad", "ClusterNotReady", "ControlPlaneAvailable is False: as the test says"],
          ["MachinePool", "pool", "NoNode", "it has 1 machine without a node"],
          ["Machine", "late", "NoNode", "it has no node, and its phase is Provisioning"],
        ],
      );
      exits(unknown, 2);
      assert.match(unknown.stderr, /no cluster "none" in the namespace "check"/);
    });

    it("finds the kubeconfig as kubectl does, and has no last resort", async () => {
      const write = (name, config) => {
        mkdirSync(dirname(join(home, name)), { recursive: true });
        writeFileSync(join(home, name), JSON.stringify(config));
        return join(home, name);
      };
      const { users, contexts, ...rest } = JSON.parse(readFileSync(kube.kubeconfig, "utf8"));
      const files = [
        join(home, "missing"),
        write("first", { users, contexts, "current-context": "test" }),
        write("second", {
          ...rest,
          users: [{ name: "test", user: { tokenFile: "none" } }],
          "current-context": "none",
        }),
      ];
      write("user/.kube/config", { ...rest, users, contexts, "current-context": "none" });

      const [merged, usual, none] = await Promise.all([
        cluster("validate check/good -o json", { env: { KUBECONFIG: files.join(delimiter) } }),
        cluster("validate check/good --context test", { env: { KUBECONFIG: "", HOME: join(home, "user") } }),
        cluster("validate check/good", { env: { KUBECONFIG: "" } }),
      ]);
      exits(merged, 0);
      assert.deepEqual(JSON.parse(merged.stdout), {
        cluster: "check/good",
        valid: true,
        ready: true,
        problems: [],
      });
      assert.equal(usual.stdout, 'Cluster "check/good" is ready, and every machine has a node.\n');
      exits(none, 2);
      assert.match(none.stderr, /there is no kubeconfig at/);
    });

    // Last, since it takes v1beta2 away.
    it("reads a hub that serves only v1beta1", async () => {
      const crd = await kube.get(crdOf("Cluster"));
      for (const version of crd.spec.versions) {
        version.served = version.storage = version.name === "v1beta1";
      }
      await kube.call("PUT", pathOf(crd), crd);
      await eventually(() =>
        assert.rejects(kube.call("GET", "/apis/cluster.x-k8s.io/v1beta2/clusters"), /404/),
      );
      await kube.apply(aCapiCluster("check/old", { api: "v1beta1", conditions: { Ready: "False" } }));

      const result = await cluster("validate check/old -o yaml");
      exits(result, 1);
      const message = "Ready is False: as the test says";
      assert.deepEqual(load(result.stdout).problems, [
        { reason: "ClusterNotReady", kind: "Cluster", name: "old", message },
      ]);
    });
  });
});
