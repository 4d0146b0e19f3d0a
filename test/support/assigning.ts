// A real hub and member, whose namespaces finish deleting. The service has just the rights that the docs give.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { load } from "js-yaml";
import { AssignmentPhase } from "../../src/gen/quorate/v1/inventory_pb.js";
import { readProviders } from "../../src/sources/members/providers.js";
import { anAssignment, asking, POLICY } from "./assignments.js";
import { eventually } from "./eventually.js";
import { aCapiCluster, aNamespace } from "./fleet-objects.js";
import { watchHub } from "./hub.js";
import { LIMITED_USER, pathOf, startKube } from "./kube.js";
import { documentedRules } from "./manual.js";
import { aSecret, writeProviders } from "./members.js";
import { tcpProxy } from "./tcp-proxy.js";

const TIMINGS = { watch: 8000, silence: 15_000, firstRetry: 100, longestRetry: 3000, confirmation: 2000 };

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** A namespace takes five seconds to go, and the cores may be busy. */
export const soon = (check) => eventually(check, 120_000, 400);

export class Rig {
  /** How many more writes the controller gets through for each of these hub namespaces. */
  writesLeft = new Map();
  /** Sees each call of the controller first, and may take its time. */
  beforeCall = new Set();
  #folder = mkdtempSync(join(tmpdir(), "quorate-"));

  async start() {
    await Promise.all([
      startKube({ crds: ["ClusterProfile", "Cluster"] }).then((kube) => (this.hub = kube)),
      startKube({ crds: [] }).then((kube) => (this.member = kube)),
    ]);
    const { hub, member } = this;
    const reading = documentedRules("quorate");
    await hub.installCrd(load(read("deploy/crds/quorate.dev_serviceclusterassignments.yaml")));
    await Promise.all([
      hub.startNamespaceController(),
      member.startNamespaceController(),
      hub.allow(LIMITED_USER, "reading", reading),
      hub.allow(LIMITED_USER, "secrets", [
        { apiGroups: [""], resources: ["secrets"], verbs: ["list", "watch"] },
      ]),
      hub.allow(LIMITED_USER, "assigning", documentedRules("quorate-assignments")),
      member.allow(LIMITED_USER, "reading", reading),
      member.allow(LIMITED_USER, "assigning", documentedRules("quorate-assigned-namespaces")),
    ]);
    this.cable = await tcpProxy(new URL(member.url).host);
    /** The member, by way of `cable`. */
    this.remote = {
      url: `https://${this.cable.address}`,
      caFile: member.caFile,
      tokenOf: (user) => member.tokenOf(user),
    };
    this.providers = await readProviders(writeProviders(this.#folder, [this.remote]));
  }

  async stop() {
    await this.stopService();
    this.cable?.stop();
    await Promise.all([this.hub?.stop(), this.member?.stop()]);
    rmSync(this.#folder, { recursive: true });
  }

  /** With an empty ledger. */
  async startService() {
    const tapped = new WeakMap();
    const tap = (client) =>
      client && (tapped.get(client) ?? tapped.set(client, this.#tap(client)).get(client));
    this.service = await watchHub(this.hub.limitedKubeconfig, {
      providers: this.providers,
      timings: TIMINGS,
      assignThrough: (connections) => ({
        of: (id) => ({ client: tap(connections.of(id)?.client) }),
        ownClientOf: (name) => tap(connections.ownClientOf(name)),
      }),
    });
  }

  /** Waits out that many of the controller's rounds, to see that it does nothing in them. */
  async rounds(count) {
    for (let round = 0; round < count; round++) await setTimeout(TIMINGS.firstRetry);
  }

  async stopService() {
    await this.service?.stop();
    this.service = undefined;
    this.writesLeft.clear();
  }

  #tap(client) {
    const tapped = (method) => async (path, given) => {
      const call = JSON.stringify([path, given]);
      for (const hook of this.beforeCall) await hook(method, call);
      const team = method !== "get" && [...this.writesLeft.keys()].find((name) => call.includes(name));
      if (team && this.writesLeft.get(team) === 0) throw new Error("cut off");
      const answer = await client[method](path, given);
      if (team) this.writesLeft.set(team, this.writesLeft.get(team) - 1);
      return answer;
    };
    const methods = ["get", "create", "mergePatch", "delete"].map((method) => [method, tapped(method)]);
    return { ...Object.fromEntries(methods), stream: client.stream.bind(client) };
  }

  /** Makes an inventory with this policy, and lists the member in it as "prod". Gives that name. */
  async inventory(name, policy = "delete") {
    await this.hub.create(aNamespace(name, { labels: policy && { [POLICY]: policy } }));
    return this.list(`${name}/prod`);
  }

  async list(name, kube = this.member, user = LIMITED_USER) {
    await this.hub.apply(aSecret(name, kube, { token: kube.tokenOf(user) }), aCapiCluster(name));
    return name;
  }

  /** Makes a hub namespace that asks for a cluster, and gives the member's once it is ready. */
  async assign(team, cluster, labels = {}) {
    await this.hub.create(aNamespace(team, { labels: { ...asking(cluster), ...labels } }));
    return this.ready(team, cluster);
  }

  label(name, labels, kube = this.hub) {
    return kube.call("PATCH", pathOf(aNamespace(name)), { metadata: { labels } });
  }

  ask(team, cluster) {
    return this.label(team, asking(cluster));
  }

  unask(team, cluster) {
    return this.label(team, { [Object.keys(asking(cluster))[0]]: null });
  }

  object(team, cluster) {
    return this.hub.get(anAssignment(team, cluster));
  }

  async namespace(name, kube = this.member) {
    return (await kube.get(aNamespace(name)))?.metadata;
  }

  /** The member's namespaces with this name, or with it and a suffix. */
  async namespacesOf(team, kube = this.member) {
    const { items } = await kube.call("GET", "/api/v1/namespaces");
    return items
      .map(({ metadata }) => metadata.name)
      .filter((name) => name.replace(/-[\da-f]{8}$/, "") === team);
  }

  /** Waits for the API to show such as "PENDING NameTaken". */
  shows(team, cluster, expected) {
    return soon(async () => {
      const { assignments } = await this.service.api.listAssignments({ namespace: team, cluster });
      const shown = assignments.flatMap(({ phase, problems }) => [
        AssignmentPhase[phase],
        ...problems.map(({ reason }) => reason),
      ]);
      assert.equal(
        shown.join(" "),
        expected,
        `${team} in ${cluster} is "${shown.join(" ")}", not "${expected}"`,
      );
      return assignments[0];
    });
  }

  /** Gives the metadata of the member's namespace. */
  ready(team, cluster, kube = this.member) {
    return soon(async () => {
      const { memberNamespace } = await this.shows(team, cluster, "READY");
      const [object, made] = [await this.object(team, cluster), await this.namespace(memberNamespace, kube)];
      assert.deepEqual([object.status.memberNamespace.uid, made.deletionTimestamp], [made.uid, undefined]);
      assert.equal(made.annotations["quorate.dev/assignment-uid"], object.metadata.uid);
      return made;
    });
  }

  /** Waits for the object to go. */
  async ends(team, cluster) {
    await soon(async () => {
      const { assignments } = await this.service.api.listAssignments({ namespace: team, cluster });
      assert.ok(
        assignments.every(({ phase }) => phase === AssignmentPhase.PENDING),
        `${team} is still assigned`,
      );
      assert.equal(await this.object(team, cluster), undefined);
    });
  }

  /** Waits for the object to go, by when no namespace may be left of it. */
  async endsWithNoTrace(team, cluster) {
    await this.ends(team, cluster);
    assert.deepEqual(await this.namespacesOf(team), []);
  }

  async isUntouched({ name, uid, resourceVersion }, kube = this.member) {
    const now = await this.namespace(name, kube);
    assert.deepEqual([now?.uid, now?.resourceVersion], [uid, resourceVersion], `${name} has been touched`);
  }

  /** Deletes a member's namespace, and makes it again from all that it had. */
  async remake(name) {
    const dump = await this.member.get(aNamespace(name));
    await this.member.delete(dump);
    await soon(async () => assert.equal(await this.namespace(name), undefined));
    const [copy] = await this.member.create({
      ...dump,
      metadata: { ...dump.metadata, resourceVersion: undefined },
    });
    return copy.metadata;
  }
}

/**
 * Declares a test for each story, and runs them all at once. A story that is a generator waits at each `yield`
 * for the others, and then for the next of `interludes`.
 */
export function together(stories, interludes = []) {
  const failures = new Map();
  before("run the stories", async () => {
    const runs = Object.entries(stories).map(([title, story]) => [title, story()]);
    for (const interlude of [...interludes, undefined]) {
      await Promise.all(
        runs.map(([title, run]) => (run.next?.() ?? run).catch((error) => failures.set(title, error))),
      );
      await interlude?.();
    }
  });
  for (const title of Object.keys(stories)) it(title, () => assert.ifError(failures.get(title)));
}
