// Three habits of autoscalers, each as one turn. Together they want more than the quota has.
import { anAsk, aNode } from "../../support/builders.js";
import { reservationFacts } from "./facts.js";

const cluster = "local";
const LONG_TTL_MS = 3_600_000;
const SHORT_TTL_MS = 2000;

/** Reserves, and soon gives it back. */
export async function hesitate(caller, turn) {
  const order = new Order(caller, turn, caller.chance.between(1, 4), LONG_TTL_MS);
  await order.untilGranted();
  await caller.sleep(50, 400);
  if (caller.chance.oneIn(4)) await order.reserve();
  order.leave();
  await order.release();
  // A retry that comes late must not bring it back.
  if (caller.chance.oneIn(4)) await order.reserve();
  await caller.sleep(0, 100);
}

/** Reserves, adds a node, and later takes it away. */
export async function launch(caller, turn) {
  const order = new Order(caller, turn, caller.chance.between(1, 2), LONG_TTL_MS);
  const { granted } = await order.untilGranted();
  const node = `node-${order.id}`;
  caller.manifests.write(aNode(node, { reservation: order.id }));
  try {
    // To release any sooner would free the room of a node that the service has yet to see.
    while ((await order.reserve())?.open === granted) await caller.sleep(100, 300);
    await caller.sleep(500, 2500);
  } finally {
    order.leave();
    caller.history.record("removing", { node });
    caller.manifests.remove(node);
  }
  await order.release();
}

/** Reserves, and lets it expire. */
export async function abandon(caller, turn) {
  const order = new Order(caller, turn, 1, SHORT_TTL_MS);
  await order.untilGranted();
  while ((await order.reserve())?.state === "OPEN") await caller.sleep(300, 700);
}

/** The calls about one reservation id. */
class Order {
  #seen = { grant: false, fill: false };

  constructor(caller, turn, count, ttl) {
    this.caller = caller;
    this.id = `${caller.name}-${turn}`;
    const asks = [anAsk(count, { minCount: 1 })];
    this.request = {
      cluster,
      id: this.id,
      autoscaler: caller.name,
      asks,
      ttl: { seconds: BigInt(ttl / 1000) },
    };
    caller.history.record("asking", { id: this.id, ttl });
  }

  /** It keeps its id after a denial, since a try that timed out may still be granted. */
  async untilGranted() {
    for (;;) {
      const tries = this.caller.chance.oneIn(4) ? [this.reserve(), this.reserve()] : [this.reserve()];
      await Promise.allSettled(tries);
      const reservation = (await Promise.all(tries)).find(Boolean);
      if (reservation) return reservation;
      await this.caller.sleep(20, 150);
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
      reservation,
      cursor: answer.cursor,
      isFirstGrant: answer.granted && this.#isFirst("grant"),
      isFirstFill: (state === "FILLED" || (state === "OPEN" && open < granted)) && this.#isFirst("fill"),
      ...origin,
    });
    return reservation;
  }

  leave() {
    this.caller.history.record("leaving", { id: this.id });
  }

  async release() {
    const { id } = this;
    const { answer, ...origin } = await this.caller.call("ReleaseReservation", ({ capacity }, options) =>
      capacity.releaseReservation({ cluster, id }, options),
    );
    const reservation = reservationFacts(answer.reservation);
    this.caller.history.record("released", { id, reservation, cursor: answer.cursor, ...origin });
  }

  #isFirst(what) {
    const isFirst = !this.#seen[what];
    this.#seen[what] = true;
    return isFirst;
  }
}
