import assert from "node:assert/strict";
import { assignments } from "../../src/fleet/assignments/records.js";
import { Rig, soon, together } from "../support/assigning.js";
import { documentedRules } from "../support/manual.js";
import { anAssignment, asking, POLICY } from "../support/assignments.js";
import { aCapiCluster, aNamespace } from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, LIMITED_USER, pathOf } from "../support/kube.js";
import { aReachableProfile, aSecret } from "../support/members.js";
import { needs } from "../support/programs.js";
import { launch } from "../support/service.js";

const OWNER = "kubecarrier.io/owner";
/** Its policy is `delete`. */
const PROD = "eu/prod";
/** The same real cluster. Its policy is `retain`. */
const KEPT = "kept/prod";
const KILLED = ["killed-a", "killed-b", "killed-c"];

describe("namespace assignments, on a real hub and member", function () {
  this.timeout(400_000);
  needs(...KUBE_PROGRAMS, "kube-controller-manager");

  const rig = new Rig();
  const forge = (team, cluster, status) =>
    rig.hub.call("PATCH", `${pathOf(anAssignment(team, cluster))}/status`, { status });
  const isLoggedAsLeft = (name) =>
    soon(() => assert.ok(rig.service.logged().includes(`left the namespace \\"${name}\\"`)));

  before(async () => {
    await rig.start();
    await Promise.all([rig.inventory("eu"), rig.inventory("kept", "retain")]);
    await killWhileMaking();
    await rig.startService();
  });
  after(() => rig.stop());

  async function killWhileMaking() {
    await rig.hub.create(...KILLED.map((team) => aNamespace(team, { labels: asking(PROD) })));
    const program = launch([
      "--kubeconfig",
      rig.hub.limitedKubeconfig,
      "--watch-members",
      "--assign-namespaces",
    ]);
    const isTime = () => /made the namespace .{2}killed-b/.test(program.output());
    program.child.stderr.on("data", () => isTime() && program.child.kill("SIGKILL"));
    await program.until(() => assert.ok(isTime()));
    await program.stop();
    await rig.unask("killed-b", PROD);
  }

  const whileItRuns = {
    async "leaves no orphan and no second namespace after kill -9 of the built program"() {
      await Promise.all([
        endsWithOne("killed-a"),
        rig.endsWithNoTrace("killed-b", PROD),
        endsWithOne("killed-c"),
      ]);
    },

    async "makes an object and a namespace, keeps only kubecarrier.io labels in step, and removes both"() {
      const made = await rig.assign("team", PROD, { [OWNER]: "a", "kubecarrier.io/tier": "1", private: "x" });
      assert.equal(made.name, "team");
      const table = await rig.hub.kubectl(["get", "sca", "team.prod", "-n", "eu"]);
      assert.match(table, /MEMBER NAMESPACE +PHASE.*\nteam\.prod +team +prod +team +Ready/);
      await rig.label("team", { theirs: "y" }, rig.member);
      await rig.hub.call("PATCH", pathOf(anAssignment("team", PROD)), {
        metadata: { labels: { theirs: "y" } },
      });
      await rig.label("team", { [OWNER]: "b", "kubecarrier.io/tier": null, "kubecarrier.io/new": "" });
      const labels = { [OWNER]: "b", "kubecarrier.io/new": "", theirs: "y" };
      const areInStep = async () => {
        assert.deepEqual((await rig.object("team", PROD)).metadata.labels, labels);
        assert.deepEqual((await rig.namespace("team")).labels, {
          ...labels,
          "kubernetes.io/metadata.name": "team",
        });
      };
      await soon(areInStep);
      await rig.label("team", { [OWNER]: "drifted" }, rig.member);
      await soon(areInStep);

      await rig.unask("team", PROD);
      await rig.shows("team", PROD, "TERMINATING NamespaceTerminating");
      await rig.endsWithNoTrace("team", PROD);
    },

    async "removes both with the hub namespace, which has no finalizer of ours"() {
      await rig.assign("doomed", PROD);
      assert.equal((await rig.namespace("doomed", rig.hub)).finalizers, undefined);
      await rig.hub.delete(aNamespace("doomed"));
      await rig.endsWithNoTrace("doomed", PROD);
      await soon(async () => assert.equal(await rig.namespace("doomed", rig.hub), undefined));
    },

    async "gives two names of one cluster a namespace each, and ends one without the other"() {
      const first = await rig.assign("twice", KEPT);
      await rig.ask("twice", PROD);
      assert.match((await rig.ready("twice", PROD)).name, /^twice-[\da-f]{8}$/);
      await rig.unask("twice", PROD);
      await rig.ends("twice", PROD);
      assert.deepEqual(await rig.namespacesOf("twice"), ["twice"]);
      await rig.isUntouched(first);
    },

    async "covers clusters that join an inventory later, with dots and at the length limits"() {
      const team = "t".repeat(63);
      await rig.inventory("wide");
      await rig.hub.create(aNamespace(team, { labels: asking("wide") }));
      assert.equal((await rig.ready(team, "wide/prod")).name, team);
      const longest = await rig.list(`wide/a.b.${"c".repeat(185)}`);
      assert.match((await rig.ready(team, longest)).name, /^t{54}-[\da-f]{8}$/);
      await rig.hub.apply(aReachableProfile(`${longest}c`, rig.member, { accessProviders: [] }));
      await rig.shows(team, `${longest}c`, "PENDING NameTooLong");
      assert.equal((await rig.assign("dotted", await rig.list("eu/prod.example.com"))).name, "dotted");
    },

    async "uses a retained namespace again, but not for a new hub namespace of that name"() {
      const { uid } = await rig.assign("stays", KEPT);
      await rig.unask("stays", KEPT);
      await rig.ends("stays", KEPT);
      await isLoggedAsLeft("stays");
      await rig.ask("stays", KEPT);
      const again = await rig.ready("stays", KEPT);
      assert.equal(again.uid, uid);

      await rig.hub.delete(aNamespace("stays"));
      await soon(async () => assert.equal(await rig.namespace("stays", rig.hub), undefined));
      await rig.hub.create(aNamespace("stays", { labels: asking(KEPT) }));
      assert.notEqual((await rig.ready("stays", KEPT)).name, "stays");
      await rig.isUntouched(again);
    },

    async "hands a retained namespace over to a new hub namespace whose uid is written on it"() {
      const { uid } = await rig.assign("heir", KEPT);
      await rig.hub.delete(aNamespace("heir"));
      await soon(async () => assert.equal(await rig.namespace("heir", rig.hub), undefined));
      const [{ metadata }] = await rig.hub.create(aNamespace("heir"));
      const annotations = { "quorate.dev/hub-namespace-uid": metadata.uid };
      await rig.member.call("PATCH", pathOf(aNamespace("heir")), { metadata: { annotations } });
      await rig.ask("heir", KEPT);
      assert.equal((await rig.ready("heir", KEPT)).uid, uid);
    },

    async "makes a new namespace when a name comes to lead to another cluster, and leaves the old"() {
      const cluster = await rig.list("eu/rebuilt");
      const old = await rig.assign("settler", cluster);
      await rig.list(cluster, rig.hub, "admin");
      await rig.ready("settler", cluster, rig.hub);
      await isLoggedAsLeft("settler");
      await rig.isUntouched(old);
    },

    async "waits for a member that is down, delays no other, and lets go when its profile is removed"() {
      const [back, dead] = [await rig.list("eu/back", rig.remote), "eu/dead"];
      await rig.hub.apply(aReachableProfile(dead, rig.remote));
      const [, left] = await Promise.all([rig.assign("returns", back), rig.assign("stranded", dead)]);
      rig.cable.refuse();
      await Promise.all([rig.unask("returns", back), rig.unask("stranded", dead)]);
      await rig.shows("returns", back, "TERMINATING Unreachable");
      await rig.shows("stranded", dead, "TERMINATING Unreachable");
      await rig.hub.delete(aReachableProfile(dead, rig.remote));
      await rig.ends("stranded", dead);
      await isLoggedAsLeft("stranded");
      rig.cable.cut();
      rig.cable.pause();
      await rig.assign("meanwhile", PROD);
      rig.cable.cut();
      await rig.endsWithNoTrace("returns", back);
      await rig.isUntouched(left);
    },

    async "never adopts, changes or deletes a namespace that was there before"() {
      await rig.member.create(aNamespace("theirs"));
      await rig.hub.create(aNamespace("theirs"));
      const stories = ["theirs", "default", "kube-system"].map(async (name) => {
        const before = await rig.namespace(name);
        await rig.label(name, { ...asking(PROD), [OWNER]: "a" });
        assert.match((await rig.ready(name, PROD)).name, new RegExp(`^${name}-[\\da-f]{8}$`));
        await rig.unask(name, PROD);
        await rig.ends(name, PROD);
        assert.deepEqual(await rig.namespacesOf(name), [name]);
        await rig.isUntouched(before);
      });
      await Promise.all(stories);
    },

    async "harms no hub namespace when the hub lists itself"() {
      const self = await rig.list("eu/self", rig.hub, "admin");
      const [{ metadata }] = await rig.hub.create(
        aNamespace("home", { labels: { ...asking(self), [OWNER]: "a" } }),
      );
      const { name, labels } = await rig.ready("home", self, rig.hub);
      assert.deepEqual(Object.keys(labels), [OWNER, "kubernetes.io/metadata.name"]);
      assert.deepEqual((await rig.service.api.listAssignments({ namespace: name })).assignments, []);
      await rig.isUntouched(metadata, rig.hub);
      const unasked = await rig.unask("home", self);
      await rig.ends("home", self);
      assert.deepEqual(await rig.namespacesOf("home", rig.hub), ["home"]);
      await rig.isUntouched(unasked.metadata, rig.hub);
    },

    async "ends READY when the label comes straight back, or while the namespace is going"() {
      await rig.assign("fickle", PROD);
      await rig.unask("fickle", PROD);
      await rig.ask("fickle", PROD);
      await rig.ready("fickle", PROD);
      await rig.unask("fickle", PROD);
      await rig.shows("fickle", PROD, "TERMINATING NamespaceTerminating");
      await rig.ask("fickle", PROD);
      await rig.ready("fickle", PROD);
      assert.deepEqual(await rig.namespacesOf("fickle"), ["fickle"]);
    },

    async "deletes nothing if the label comes back while the member is being read"() {
      const made = await rig.assign("reprieved", PROD);
      const hasReturned = new Promise((resolve) => {
        rig.beforeCall.add(async function restore(method, call) {
          if (method !== "get" || !call.includes("name=reprieved-")) return;
          if ((await rig.object("reprieved", PROD)).status.phase !== "Terminating") return;
          rig.beforeCall.delete(restore);
          resolve(await rig.ask("reprieved", PROD));
        });
      });
      await rig.unask("reprieved", PROD);
      await hasReturned;
      await rig.ready("reprieved", PROD);
      await rig.isUntouched(made);
    },

    async "says what a label waits for, and goes ahead once that is put right"() {
      await rig.hub.create(aNamespace("late"), aNamespace("early", { labels: asking("late/prod") }));
      await rig.shows("early", "late/prod", "PENDING InventoryNotOptedIn");
      await rig.label("late", { [POLICY]: "delete" });
      await rig.shows("early", "late/prod", "PENDING ClusterNotFound");
      assert.equal(await rig.object("early", "late/prod"), undefined);
      await rig.hub.apply(aCapiCluster("late/prod"));
      await rig.shows("early", "late/prod", "PENDING NoCredentials");
      await rig.ready("early", await rig.list("late/prod"));
    },

    async "does not use the rights of another name of the cluster"() {
      await rig.list("eu/strong", rig.hub, "admin");
      await rig.hub.allow(LIMITED_USER, "identity", [
        { apiGroups: [""], resources: ["namespaces"], verbs: ["get"], resourceNames: ["kube-system"] },
      ]);
      const weak = await rig.list("kept/weak", rig.hub);
      await rig.hub.create(aNamespace("weak-user", { labels: asking(weak) }));
      await rig.shows("weak-user", weak, "PENDING Forbidden");
      assert.deepEqual(await rig.namespacesOf("weak-user", rig.hub), ["weak-user"]);
    },

    async "keeps the namespace when the policy goes, and when its inventory is deleted, which does not hang"() {
      const cluster = await rig.inventory("brief");
      const { uid } = await rig.assign("tenant", cluster);
      await rig.label("brief", { [POLICY]: null });
      await rig.shows("tenant", cluster, "PENDING InventoryNotOptedIn");
      await rig.label("brief", { [POLICY]: "delete" });
      const again = await rig.ready("tenant", cluster);
      assert.equal(again.uid, uid);
      await rig.hub.delete(aNamespace("brief"));
      await rig.shows("tenant", cluster, "PENDING InventoryNotFound");
      await rig.isUntouched(again);
    },

    async "deletes nothing for an object that is edited, deleted or made by hand"() {
      const cluster = await rig.inventory("meddled", "retain");
      const [kept, live] = await Promise.all([rig.assign("former", cluster), rig.assign("live", cluster)]);
      const original = await rig.object("former", cluster);
      await rig.unask("former", cluster);
      await rig.ends("former", cluster);
      await rig.label("meddled", { [POLICY]: "delete" });

      // All of the old object comes back, and its namespace is still there.
      rig.writesLeft.set("former", 0);
      await rig.hub.apply(
        anAssignment("former", cluster, {
          hubUid: original.spec.masterNamespace.uid,
          status: original.status,
        }),
      );
      rig.writesLeft.delete("former");
      await rig.ends("former", cluster);

      const object = await rig.object("live", cluster);
      const spec = { masterNamespace: { uid: "another" } };
      await assert.rejects(rig.hub.call("PATCH", pathOf(object), { spec }), /the spec cannot be changed/);
      await forge("live", cluster, original.status);
      await soon(async () => assert.deepEqual((await rig.object("live", cluster)).status, object.status));
      await rig.hub.delete(object);
      await soon(async () =>
        assert.notEqual((await rig.object("live", cluster)).metadata.uid, object.metadata.uid),
      );
      assert.equal((await rig.ready("live", cluster)).uid, live.uid);
      await rig.isUntouched(kept);
    },
  };

  const cutAfter = async (writes, team, change) => {
    rig.writesLeft.set(team, writes);
    await change();
    await soon(() => assert.equal(rig.writesLeft.get(team), 0));
  };
  const cutWhileMaking = (writes, team) =>
    cutAfter(writes, team, () => rig.hub.create(aNamespace(team, { labels: asking(PROD) })));
  const cutWhileRemoving = async (writes, team) => {
    await rig.assign(team, PROD);
    await cutAfter(writes, team, () => rig.unask(team, PROD));
  };
  const endsWithOne = async (team) => {
    await rig.ready(team, PROD);
    assert.deepEqual(await rig.namespacesOf(team), [team]);
  };

  /** Making takes five writes, and so does removing. Each story has a label after the stop, or none. */
  const cuts = [1, 2, 3, 4].flatMap((writes) =>
    Object.entries({ making: cutWhileMaking, removing: cutWhileRemoving }).flatMap(([work, cut]) =>
      [true, false].map((isAsked) => [
        `ends with ${isAsked ? "one namespace" : "no orphan"} when cut off after write ${writes} of ${work}`,
        async function* () {
          const team = `${work}-${writes}-${isAsked}`;
          await cut(writes, team);
          yield;
          await (isAsked ? rig.ask(team, PROD) : rig.unask(team, PROD));
          yield;
          await (isAsked ? endsWithOne(team) : rig.endsWithNoTrace(team, PROD));
        },
      ]),
    ),
  );

  /** The copy is made while the controller cannot write, or it would be first to fill the gap. */
  async function* remade(team, writes, isAsked) {
    await cutWhileMaking(writes, team);
    const copy = await rig.remake(team);
    yield;
    if (!isAsked) await rig.unask(team, PROD);
    yield;
    if (isAsked) assert.notEqual((await rig.ready(team, PROD)).name, team);
    else await rig.ends(team, PROD);
    await rig.isUntouched(copy);
  }

  together(
    {
      ...whileItRuns,
      ...Object.fromEntries(cuts),
      "does not adopt a copy of its namespace": () => remade("copy-a", 5, true),
      "does not delete a copy of its namespace": () => remade("copy-b", 5, false),
      "does not adopt a copy from before the uid was recorded": () => remade("copy-c", 3, true),
      "does not delete a copy from before the uid was recorded": () => remade("copy-d", 3, false),

      async *"removes both for a label or a hub namespace that went meanwhile"() {
        await Promise.all([rig.assign("unlabelled", PROD), rig.assign("vanished", PROD)]);
        yield;
        await Promise.all([rig.unask("unlabelled", PROD), rig.hub.delete(aNamespace("vanished"))]);
        yield;
        await Promise.all([rig.endsWithNoTrace("unlabelled", PROD), rig.endsWithNoTrace("vanished", PROD)]);
      },

      async *"deletes nothing that a forged status names"() {
        const [other] = await Promise.all([rig.assign("victim", PROD), rig.assign("forger", PROD)]);
        yield;
        await forge("forger", PROD, { memberNamespace: { name: other.name, uid: other.uid } });
        await rig.unask("forger", PROD);
        yield;
        await rig.endsWithNoTrace("forger", PROD);
        await rig.isUntouched(other);
      },

      async *"deletes nothing in either cluster when a name has come to lead to another"() {
        const cluster = await rig.list("eu/moved");
        const old = await rig.assign("mover", cluster);
        yield;
        const { metadata } = await rig.unask("mover", cluster);
        await rig.hub.apply(aSecret(cluster, rig.hub));
        yield;
        await rig.ends("mover", cluster);
        await Promise.all([rig.isUntouched(old), rig.isUntouched(metadata, rig.hub)]);
      },
    },
    [() => rig.stopService(), () => rig.startService()],
  );

  it("deletes nothing while it may not list the hub's clusters or namespaces", async () => {
    const made = await rig.assign("unseen", PROD);
    const { metadata } = await rig.object("unseen", PROD);
    const rules = documentedRules("quorate");
    for (const forbidden of ["clusters", "namespaces"]) {
      await rig.stopService();
      await rig.hub.allow(
        LIMITED_USER,
        "reading",
        rules.filter(({ resources }) => !resources?.includes(forbidden)),
      );
      await rig.startService();
      await soon(() => assert.match(rig.service.logged(), new RegExp(`cannot list ${forbidden}`)));
      await soon(() => assert.ok(rig.service.ledger.state.get(assignments, ["unseen", PROD])));
      await rig.rounds(6);
      assert.deepEqual((await rig.object("unseen", PROD)).metadata, metadata);
      await rig.isUntouched(made);
    }
  });

  it("can be uninstalled once it is gone, as the docs say, and the member's namespaces stay", async () => {
    await rig.stopService();
    const names = (await rig.hub.kubectl(["get", "serviceclusterassignments", "-n", "kept", "-o", "name"]))
      .trim()
      .split("\n");
    await rig.hub.kubectl([
      "patch",
      "-n",
      "kept",
      "--type=merge",
      "-p",
      '{"metadata": {"finalizers": null}}',
      ...names,
    ]);
    await rig.hub.call("DELETE", "/apis/quorate.dev/v1alpha1/namespaces/kept/serviceclusterassignments");
    assert.equal(await rig.object("twice", KEPT), undefined);
    assert.deepEqual(await rig.namespacesOf("twice"), ["twice"]);
  });
});
