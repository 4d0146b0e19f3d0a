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
import { aCluster, QUIET } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster } from "../support/fleet-objects.js";
import { familyOf, nominalSize, quantities, typeOf } from "./world/cloud.js";

export { ReservationState } from "../../src/gen/quorate/v1/capacity_pb.js";

const isOnHub = ({ object }) => object.apiVersion.includes("cluster.x-k8s.io");

/** The cluster is a member if it has Cluster API groups, and else the hub. */
export async function startService(setting) {
  const { maxSurge, catalogue, familyKey } = setting;
  const fleet = setting.deployments.length > 0 && (await aFleet([aCapiCluster("eu/prod")], { maxSurge }));
  const cluster = fleet ? await fleet.watch("eu/prod") : await aCluster([], { maxSurge });
  const types = catalogue.map((model) => [
    typeOf(model),
    { ...quantities(nominalSize(model, setting)), labels: { [familyKey]: familyOf(model) } },
  ]);
  if (types.length > 0) await listTypes(cluster, Object.fromEntries(types));
  return new Service(cluster, fleet);
}

class Service {
  #proxy;
  #lastRead = new Map();

  constructor(cluster, fleet) {
    Object.assign(this, { cluster, fleet });
  }

  get now() {
    return this.cluster.clock.time;
  }

  set now(time) {
    this.cluster.clock.time = time;
  }

  call(method, request = {}) {
    return this.cluster.api[method]({ cluster: this.cluster.name, ...request });
  }

  /** Many steps change nothing in the ledger, and then the last answer stands. */
  async usageOf(name) {
    const { state } = this.cluster.ledger;
    if (this.#lastRead.get(name)?.state !== state)
      this.#lastRead.set(name, { state, usage: (await this.cluster.quota(name)).usage });
    return this.#lastRead.get(name).usage;
  }

  /** Takes changes of one kind. Like an informer, it puts those that arrive together in one commit. */
  async see(events) {
    const onHub = isOnHub(events[0]);
    if (!onHub && !RESOURCES.some(({ kind }) => kind === events[0].object.kind)) return;
    const target = onHub ? this.fleet : this.cluster;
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

  /** Each source vouches for the time up to the oldest change that is still `waiting`, and timers fire. */
  async confirm(waiting) {
    const upTo = (events) => Math.min(this.now, ...events.map(({ time }) => time - 1));
    if (this.fleet) await this.fleet.hub.mirror.confirm(upTo(waiting.filter(isOnHub)), []);
    await this.cluster.mirror.confirm(upTo(waiting.filter((each) => !isOnHub(each))), []);
    await this.cluster.pass(0, { unseen: true });
  }

  admitClaim(claim) {
    return admissionOf(this.cluster, { cluster: this.cluster.name }).claim(claim);
  }

  admitScale(scale, request) {
    return admissionOf(this.cluster).scale(scale, request);
  }

  /** One of Cluster Autoscaler's calls through the proxy, which stops growth when it cannot decide. */
  throughProxy(method, request, rest) {
    this.#proxy ??= this.#startProxy();
    return { increase, decrease, deleteNodes }[method](request, { ...this.#proxy, ...rest });
  }

  #startProxy() {
    const call = (method) => (request) => this.call(method, request);
    const list = (method, field) =>
      async function* () {
        yield* (await call(method)())[field];
      };
    const client = {
      reserve: call("reserve"),
      releaseReservation: call("releaseReservation"),
      listReservations: list("listReservations", "reservations"),
      listNodes: list("listNodes", "nodes"),
    };
    const gate = new Gate(client, { enforce: true, whenUnavailable: "deny", autoscaler: "proxy" }, QUIET);
    return { gate, shapes: new Shapes(client), timeout: () => 60_000 };
  }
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
