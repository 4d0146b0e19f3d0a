// One cluster behind the real handlers, rules and ledger. Only the clock is a fake, and there is no network.
import assert from "node:assert/strict";
import { create } from "@bufbuild/protobuf";
import { runExpiry } from "../../src/controllers/expiry.js";
import { ReservationState } from "../../src/gen/quorate/v1/capacity_pb.js";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { FLEET_QUOTAS, RESOURCES } from "../../src/kube/resources.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { ANONYMOUS } from "../../src/model/caller.js";
import { addCluster, HUB } from "../../src/quota/clusters/clusters.js";
import { SCHEMA } from "../../src/server/ledger.js";
import { FULL_VISIBILITY } from "../../src/rpc/access/authorizer.js";
import { allRoutes } from "../../src/rpc/routes.js";
import { Mirror } from "../../src/sources/mirror.js";

export const QUIET = { info() {}, warn() {}, error() {} };

export function project(object) {
  return [...RESOURCES, FLEET_QUOTAS].find(({ kind }) => kind === object.kind).project(object);
}

/** Every RPC by its name, such as `reserve`. */
export function apiOf(
  ledger,
  { maxSurge = 0, caller = ANONYMOUS, visibility = FULL_VISIBILITY, reportLabel, ...helpers } = {},
) {
  const methods = allRoutes(ledger, { maxSurge, reportLabel }, helpers).map(({ method, handle }) => {
    const run = (request, signal = new AbortController().signal) =>
      handle(create(method.input, request), { caller, visibility, signal });
    const unary = async (request) => create(method.output, await run(request));
    async function* stream(request, { signal } = {}) {
      for await (const response of run(request, signal)) yield create(method.output, response);
    }
    return [method.localName, method.methodKind === "unary" ? unary : stream];
  });
  return Object.fromEntries(methods);
}

/** Applies the objects to a cluster that is CURRENT, or with `loading` to one that is in its first listing. */
export async function aCluster(
  objects = [],
  { maxSurge = 0, loading = false, historyBytes, wrap = (s) => s } = {},
) {
  const clock = { time: Date.UTC(2026, 0, 1) };
  const store = new MemoryStore({ now: () => clock.time, historyBytes });
  const ledger = await Ledger.open(wrap(store), SCHEMA, QUIET);
  await ledger.submit(addCluster(HUB, "local"), "test");
  const cluster = new Cluster({ store, ledger, clock, maxSurge });
  if (!loading) await cluster.confirm();
  await cluster.apply(...objects);
  return cluster;
}

export class Cluster {
  #ids = 0;

  /** The hub, unless a member's `name` and `id` are given. */
  constructor(
    { store, ledger, clock, maxSurge, api = apiOf(ledger, { maxSurge }) },
    name = "local",
    id = HUB,
  ) {
    Object.assign(this, { store, ledger, clock, maxSurge, api, name, id });
    this.mirror = new Mirror(ledger, id, "test");
  }

  /** The API as somebody who is no administrator. */
  as(identity) {
    return apiOf(this.ledger, { maxSurge: this.maxSurge, caller: { identity, administrator: false } });
  }

  apply(...objects) {
    return this.mirror.put(objects.map(project));
  }

  delete(kind, name) {
    return this.mirror.remove([{ kind, name }]);
  }

  confirm() {
    return this.mirror.confirm(this.clock.time, []);
  }

  /** Time passes, and timers fire. With `unseen`, the source confirms nothing meanwhile. */
  async pass(milliseconds, { unseen = false } = {}) {
    this.clock.time += milliseconds;
    if (!unseen) await this.confirm();
    await runExpiry(this.ledger);
  }

  register(validator, more = {}) {
    return this.api.registerValidator({ validator, ...more });
  }

  async report(validator, name, generation, validity, more = {}) {
    const { uid } = await this.quota(name);
    const subject = { quota: name, uid, generation: BigInt(generation) };
    return this.api.reportVerdict({
      cluster: this.name,
      validator,
      ...subject,
      validity: Validity[validity],
      ...more,
    });
  }

  reserve(asks, more = {}) {
    const id = `${this.name === "local" ? "reservation" : this.name.replace("/", "-")}-${++this.#ids}`;
    return this.api.reserve({ cluster: this.name, id, autoscaler: "test", asks: [asks].flat(), ...more });
  }

  /** How many nodes of each ask a `Reserve` got. */
  async granted(asks, more = {}) {
    const counts = (await this.reserve(asks, more)).allowances.map(({ count }) => count);
    return Array.isArray(asks) ? counts : counts[0];
  }

  release(id, keepOpen = []) {
    return this.api.releaseReservation({ cluster: this.name, id, keepOpen });
  }

  /** How many nodes like those of this ask would fit, up to 1,000. */
  async room(ask) {
    const asks = [{ ...ask, count: 1000, minCount: 1 }];
    return (await this.api.checkCapacity({ cluster: this.name, asks })).allowances[0].count;
  }

  async quota(name) {
    return (await this.api.getQuota({ cluster: this.name, name })).quota;
  }

  /** The latest generation's validity, and the number of the enforced one. */
  async standing(name) {
    const { latest, enforced } = await this.quota(name);
    return [Validity[latest.validity], enforced && Number(enforced.number)];
  }

  /** `[used, reserved]` of one resource. */
  async usage(name, resource = "nodes") {
    const { used, reserved } = (await this.quota(name)).usage;
    return [Number(used[resource]), Number(reserved[resource])];
  }

  async nodes() {
    return (await this.api.listNodes({ cluster: this.name })).nodes;
  }

  /** A reservation's state, and how many slots of each ask are open. */
  async slots(id) {
    const { reservations } = await this.api.listReservations({ cluster: this.name });
    const found = reservations.find((reservation) => reservation.id === id);
    return found && [ReservationState[found.state], ...found.slots.map(({ open }) => open)];
  }
}

export function refuses(call, reason, message = /./) {
  return assert.rejects(call, { reason, message });
}
