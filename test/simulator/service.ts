// Quorate as the world meets it: the real handlers, webhooks and proxy, on a fake clock. No other file of the
// simulator imports from `src`.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { create, toBinary } from "@bufbuild/protobuf";
import { Gate } from "../../src/adapters/cluster-autoscaler/gate.js";
import { decrease, deleteNodes } from "../../src/adapters/cluster-autoscaler/proxy/decrease.js";
import { increase } from "../../src/adapters/cluster-autoscaler/proxy/increase.js";
import { Shapes } from "../../src/adapters/cluster-autoscaler/proxy/shapes.js";
import { NodeSchema } from "../../src/gen/autoscaler/node_pb.js";
import { RESOURCES } from "../../src/kube/resources.js";
import { admissionOf, listTypes } from "../support/admission.js";
import { aCluster, Cluster, project, QUIET } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aNamespace, aProfile } from "../support/fleet-objects.js";
import { listPrices } from "../support/prices.js";
import { COST, familyOf, nominalSize, quantities, quantity, typeOf } from "./world/cloud.js";
import { CLUSTER_SET } from "./world/cluster.js";
import { GREEDY_RATE } from "./world/prices.js";
import { isOnHub } from "./world/watches.js";

export { ReservationState } from "../../src/gen/quorate/v1/capacity_pb.js";

export async function startService(setting) {
  const { maxSurge, catalogue, familyKey, clusters } = setting;
  const namespaces = CLUSTER_SET.inventories.map((name) => aNamespace(name, { set: CLUSTER_SET.name }));
  const hasMembers = clusters.some(({ listing }) => listing);
  const fleet = hasMembers && (await aFleet(clusters.length > 1 ? namespaces : [], { maxSurge }));
  if (clusters.length > 1) await fleet.mirror.watchMembers("all");
  const hub = fleet ? fleet.hub : await aCluster([], { maxSurge });
  const types = catalogue.map((model) => [
    typeOf(model),
    { ...quantities(nominalSize(model, setting)), labels: { [familyKey]: familyOf(model) } },
  ]);
  if (types.length > 0) await listTypes(hub, Object.fromEntries(types));
  return new Service(hub, fleet);
}

const listingObject = ({ name, env, byClusterApi }) =>
  (byClusterApi ? aCapiCluster : aProfile)(name, { labels: { env } });

/** Where a method takes a `cluster`, that is one of the world's. */
class Service {
  #members = new Map();
  #proxies = new Map();
  #lastRead = new Map();

  constructor(hub, fleet) {
    Object.assign(this, { hub, fleet });
  }

  get now() {
    return this.hub.clock.time;
  }

  set now(time) {
    this.hub.clock.time = time;
  }

  call(method, request) {
    return this.hub.api[method](request);
  }

  /** Many steps change nothing in the ledger, and then the last answer stands. */
  async usageOf(cluster, name) {
    const { state } = this.hub.ledger;
    if (this.#lastRead.get(name)?.state !== state)
      this.#lastRead.set(name, {
        state,
        usage: (await this.hub.api.getQuota({ cluster, name })).quota.usage,
      });
    return this.#lastRead.get(name).usage;
  }

  applyFleetQuota(object) {
    return this.hub.apply(object);
  }

  applyPrices({ listed, rates }) {
    const money = (amount) => quantity(COST, amount);
    const inMoney = (hourly) =>
      Object.fromEntries(Object.entries(hourly).map(([key, each]) => [key, money(each)]));
    return listPrices(
      this.hub,
      listed.map(({ instanceType, hourly, ...where }) => [instanceType, money(hourly), where]),
      [GREEDY_RATE, ...rates].map(({ labels, hourly }) => [labels, inMoney(hourly)]),
    );
  }

  list(listing) {
    return this.fleet.apply(listingObject(listing));
  }

  unlist(listing) {
    return this.fleet.delete(listingObject(listing));
  }

  async reach({ name, cluster }) {
    const id = await this.fleet.mirror.reached(name, `uid-of-${cluster.name}`);
    this.#members.set(cluster, new Cluster(this.hub, name, id));
  }

  #sourceOf(cluster) {
    return this.#members.get(cluster) ?? this.hub;
  }

  /** Takes changes of one kind. Like an informer, it puts those that arrive together in one commit. */
  async see(events, cluster) {
    const onHub = isOnHub(events[0]);
    const target = onHub ? this.fleet : this.#sourceOf(cluster);
    const changed = [];
    for (const { object, deleted } of events) {
      if (!deleted) changed.push(object);
      else {
        await target.apply(...changed.splice(0));
        await (onHub ? target.delete(object) : target.delete(object.kind, object.metadata.name));
      }
    }
    await target.apply(...changed);
  }

  /** Takes all that is in a member, kind by kind. */
  async relist(events, cluster) {
    const source = this.#sourceOf(cluster);
    for (const { kind } of RESOURCES) {
      const objects = events.flatMap(({ object }) => (object.kind === kind ? project(object) : []));
      await source.mirror.replace([kind], objects);
    }
    await source.confirm();
  }

  /** Without a `cluster`, it is the hub's source that vouches for the time. */
  confirm(cluster, time) {
    return this.#sourceOf(cluster).mirror.confirm(time, []);
  }

  fireTimers() {
    return this.hub.pass(0, { unseen: true });
  }

  admitClaim(cluster, claim) {
    return admissionOf(this.hub, { cluster: cluster.knownAs }).claim(claim);
  }

  admitScale(scale, request) {
    return admissionOf(this.hub).scale(scale, request);
  }

  /** One of Cluster Autoscaler's calls through the proxy, which stops growth when it cannot decide. */
  throughProxy(cluster, method, request, rest) {
    if (!this.#proxies.has(cluster)) this.#proxies.set(cluster, startProxy(cluster));
    return { increase, decrease, deleteNodes }[method](request, { ...this.#proxies.get(cluster), ...rest });
  }
}

function startProxy(cluster) {
  const call = (method) => (request) => cluster.call(method, request);
  const list = (method, field) =>
    async function* () {
      yield* (await call(method)())[field];
    };
  const client = {
    reserve: call("reserve"),
    getBypass: call("getBypass"),
    releaseReservation: call("releaseReservation"),
    listReservations: list("listReservations", "reservations"),
    listNodes: list("listNodes", "nodes"),
  };
  const gate = new Gate(client, { enforce: true, whenUnavailable: "deny", autoscaler: "proxy" }, QUIET);
  return { gate, shapes: new Shapes(client), timeout: () => 60_000 };
}

/** A Node as a provider sends it to Cluster Autoscaler. */
export function encodeTemplate(labels, amounts) {
  const capacity = Object.fromEntries(Object.entries(amounts).map(([name, text]) => [name, { text }]));
  return toBinary(NodeSchema, create(NodeSchema, { metadata: { labels }, status: { capacity } }));
}

/** A caller that cannot get a decision adds no node, so this gives undefined then. */
export function unlessStale(error) {
  if (error.reason !== "CLUSTER_NOT_CURRENT") throw error;
}

let idDice;

/** Quorate breaks some ties by ids that it makes up, so a history repeats only if they do. */
export async function withSeededIds(work) {
  const { randomUUID } = crypto;
  const digits = () => idDice.between(0x10000000, 0xffffffff).toString(16);
  crypto.randomUUID = () => `${digits()}-0000-4000-8000-0000${digits()}`;
  syncBuiltinESMExports();
  try {
    return await work();
  } finally {
    crypto.randomUUID = randomUUID;
    syncBuiltinESMExports();
  }
}

export function seedIds(dice) {
  idDice = dice;
}
