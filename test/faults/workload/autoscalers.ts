// The habits of autoscalers, each as one turn in one cluster. Together they want more than the quotas have.
import { isDeepStrictEqual } from "node:util";
import { anAsk, aNode } from "../../support/builders.js";
import { Refused } from "./caller.js";
import { reservationFacts } from "./facts.js";

const LONG_TTL_MS = 3_600_000;
const SHORT_TTL_MS = 2000;

/** Reserves, and soon gives it back. */
export async function hesitate(caller, cluster, turn) {
  const order = new Order(caller, cluster, turn, caller.chance.between(1, 4), LONG_TTL_MS);
  await order.untilGranted();
  await caller.sleep(50, 400);
  if (caller.chance.oneIn(4)) await order.reserve();
  order.leave();
  await order.release();
  // A retry that comes late must not bring it back, unless a restore has come between.
  if (caller.chance.oneIn(4) && (await order.reserve())?.state === "OPEN") await order.release();
  await caller.sleep(0, 100);
}

/** Reserves, adds a node, and later takes it away. */
export async function launch(caller, cluster, turn) {
  const order = new Order(caller, cluster, turn, caller.chance.between(1, 2), LONG_TTL_MS);
  const grant = await order.untilGranted();
  const node = await order.addNode();
  try {
    // To release any sooner would free the room of a node that the service has yet to see.
    while (isDeepStrictEqual(await order.reserve(), grant)) await caller.sleep(100, 300);
    await caller.sleep(500, 2500);
  } finally {
    order.leave();
    caller.history.record("removing", { node: node.metadata.name });
    await caller.clusters.remove(cluster, node);
  }
  await order.release();
}

/** Reserves, and lets it expire. */
export async function abandon(caller, cluster, turn) {
  const order = new Order(caller, cluster, turn, 1, SHORT_TTL_MS);
  await order.untilGranted();
  while ((await order.reserve())?.state === "OPEN") await caller.sleep(300, 700);
}

/** Keeps a node and an open slot to the end, so that every fault finds some of each to lose. */
export async function settle(caller, cluster) {
  const order = new Order(caller, cluster, 1, 2, LONG_TTL_MS);
  await order.untilGranted();
  await order.addNode();
  while ((await order.reserve()).open === 2) await caller.sleep(100, 300);
}

/** A restore may have undone a release, and the autoscaler that made it has moved on. */
export function releaseAgain(caller, released) {
  return release(caller, released).catch((error) => {
    if (!(error instanceof Refused)) throw error;
  });
}

async function release(caller, { cluster, id }) {
  const send = ({ capacity }, options) => capacity.releaseReservation({ cluster, id }, options);
  const { answer, ...origin } = await caller.call("ReleaseReservation", send, { id });
  const reservation = reservationFacts(answer.reservation);
  caller.history.record("released", { id, cluster, reservation, cursor: answer.cursor, ...origin });
}

/** The calls about one reservation id. */
class Order {
  #seen = { grant: false, fill: false };

  constructor(caller, cluster, turn, count, ttl) {
    this.caller = caller;
    this.cluster = cluster;
    this.id = `${caller.name}-${turn}`;
    const asks = [anAsk(count, { minCount: 1 })];
    this.request = {
      cluster,
      id: this.id,
      autoscaler: caller.name,
      asks,
      ttl: { seconds: BigInt(ttl / 1000) },
    };
    caller.history.record("asking", { id: this.id, cluster, ttl });
  }

  /** It keeps its id after a denial, since a try that timed out may still be granted. */
  async untilGranted() {
    for (;;) {
      const tries = this.caller.chance.oneIn(4) ? [this.reserve(), this.reserve()] : [this.reserve()];
      await Promise.allSettled(tries);
      const reservation = (await Promise.all(tries)).find(Boolean);
      if (reservation) return reservation;
      await this.caller.sleep(50, 300);
    }
  }

  async reserve() {
    const { answer, ...origin } = await this.caller.call("Reserve", ({ capacity }, options) =>
      capacity.reserve(this.request, options),
    );
    const reservation = answer.reservation && reservationFacts(answer.reservation);
    const { state, open, granted } = reservation ?? {};
    this.caller.history.record("reserved", {
      id: this.id,
      cluster: this.cluster,
      reservation,
      deniedBy: reservation ? [] : answer.allowances[0].shortfalls.map(({ quota }) => quota),
      cursor: answer.cursor,
      isFirstGrant: answer.granted && this.#isFirst("grant"),
      isFirstFill: (state === "FILLED" || (state === "OPEN" && open < granted)) && this.#isFirst("fill"),
      ...origin,
    });
    return reservation;
  }

  async addNode() {
    const { id, cluster } = this;
    const node = aNode(`node-${id}`, { reservation: id });
    this.caller.history.record("adding", { id });
    await this.caller.clusters.put(cluster, node);
    this.caller.history.record("added", { id, node: node.metadata.name });
    return node;
  }

  leave() {
    this.caller.history.record("leaving", { id: this.id });
  }

  release() {
    return release(this.caller, this);
  }

  #isFirst(what) {
    const isFirst = !this.#seen[what];
    this.#seen[what] = true;
    return isFirst;
  }
}
