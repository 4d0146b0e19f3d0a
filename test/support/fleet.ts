// A hub and its members behind the real handlers, rules and ledger. Only the clock is a fake, and there is no network.
import { create } from "@bufbuild/protobuf";
import { WatchRequestSchema } from "../../src/gen/quorate/v1/feed_pb.js";
import { Health, SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { projectTemplate } from "../../src/kube/cluster-api.js";
import { HUB_RESOURCES } from "../../src/kube/resources.js";
import { clusters, HUB, isRead } from "../../src/quota/clusters/clusters.js";
import { FULL_VISIBILITY } from "../../src/rpc/access/authorizer.js";
import { FeedFilter } from "../../src/rpc/feed-filter.js";
import { FleetMirror } from "../../src/sources/fleet-mirror.js";
import { aCluster, Cluster } from "./cluster.js";
import { presentState } from "./feed.js";
import { aNamespace } from "./fleet-objects.js";

export const HUB_IDENTITY = "uid-of-hub";

export function projectHub(object) {
  return (HUB_RESOURCES.find(({ kind }) => kind === object.kind)?.project ?? projectTemplate)(object);
}

/** Applies the objects to a hub that is CURRENT, or with `loading` to one that is in its first listing. */
export async function aFleet(objects = [], options = {}) {
  const fleet = new Fleet(await aCluster([], options));
  await fleet.apply(aNamespace("kube-system", { uid: HUB_IDENTITY }), ...objects);
  return fleet;
}

class Fleet {
  /** `hub` has the hub's own nodes and quotas. */
  constructor(hub) {
    const { store, ledger, clock, api } = hub;
    Object.assign(this, { hub, store, ledger, clock, api });
    this.mirror = new FleetMirror(ledger, "test");
  }

  apply(...objects) {
    return this.mirror.put(objects.map(projectHub));
  }

  delete(...objects) {
    return this.mirror.remove(objects.map(projectHub));
  }

  /**
   * Reaches a listed member and reads its nodes and quotas, which with `loading` is not over yet. Names with
   * one `identity` lead to one cluster. Gives it as `aCluster` does.
   */
  async watch(name, objects = [], { identity = `uid-of-${name.replace("/", "-")}`, loading = false } = {}) {
    const member = new Cluster(this.hub, name, await this.mirror.reached(name, identity));
    await member.apply(...objects);
    if (!loading) await member.confirm();
    return member;
  }

  /** Time passes, and timers fire. Every cluster that has been read is confirmed, but for those in `unseen`. */
  async pass(milliseconds, { unseen = [] } = {}) {
    this.clock.time += milliseconds;
    const isSeen = ({ id }) => !unseen.some((cluster) => cluster.id === id);
    if (isSeen(this.hub)) await this.hub.confirm();
    for (const cluster of this.ledger.state.scan(clusters, [])) {
      if (cluster.id !== HUB && isRead(cluster.sync) && isSeen(cluster))
        await this.mirror.cluster(cluster.id).confirm(this.clock.time, []);
    }
    await this.hub.pass(0, { unseen: true });
  }

  async cluster(name) {
    return (await this.api.getCluster({ cluster: name })).cluster;
  }

  /** Such as "CURRENT". */
  async sync(name) {
    return SyncState[(await this.cluster(name)).sync.state];
  }

  /** Such as "HEALTHY". */
  async health(name) {
    return Health[(await this.cluster(name)).health];
  }

  /** The reasons of a cluster's problems. */
  async problems(name) {
    return reasonsOf((await this.cluster(name)).problems);
  }

  async groups(name) {
    return (await this.api.getCluster({ cluster: name })).machineGroups;
  }

  async machines(cluster = "") {
    return (await this.api.listMachines({ cluster })).machines;
  }

  /** The names that `GetInventory` gives. */
  async names(request = {}) {
    return (await this.api.getInventory(request)).clusters.map(({ name }) => name);
  }

  /** The names of the eligible clusters, best first. */
  async eligible(request = {}) {
    return (await this.api.listEligibleClusters(request)).eligible.map(({ cluster }) => cluster.name);
  }

  /** The reasons against each member that is excluded, by its name. */
  async excluded(request = {}) {
    const { excluded } = await this.api.listEligibleClusters({ ...request, explain: true });
    const members = excluded.filter(({ cluster }) => cluster !== "local");
    return Object.fromEntries(members.map(({ cluster, reasons }) => [cluster, reasonsOf(reasons)]));
  }
}

/** A reader of the feed that has the present state as its `picture`. `catchUp` applies and gives what has changed since. */
export async function follow({ api, ledger }, request = {}) {
  const filter = new FeedFilter(create(WatchRequestSchema, request), FULL_VISIBILITY);
  const picture = await presentState(api, request);
  let { cursor } = ledger.state;
  // Not through `Watch`, which takes until its next bookmark to say that nothing more has changed.
  async function catchUp() {
    const changes = [];
    while (cursor.id !== ledger.state.cursor.id) {
      const commits = await ledger.commitsAfter(cursor);
      changes.push(...commits.flatMap((commit) => [...filter.changes(commit)]));
      cursor = commits.at(-1).cursor;
    }
    picture.apply(changes);
    return changes;
  }
  return { picture, catchUp };
}

export function reasonsOf(problems) {
  return problems.map(({ reason }) => reason);
}
