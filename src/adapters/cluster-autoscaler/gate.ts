import { randomUUID } from "node:crypto";
import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import {
  Mode as WireMode,
  type NodeShape,
  type Quorate,
  type Reservation,
  type Shortfall,
} from "../../../clients/typescript/index.js";
import { LIMITS, MINUTE } from "../../model/limits.js";
import type { Log } from "../../runtime/logging.js";
import type { Problem } from "../../model/problem.js";
import { messageOf } from "../../model/refusal.js";
import { describeShortfall } from "../../model/wording.js";
import { STEP, type Timeout } from "./timeout.js";

/** The autoscaler hits the same limit on every loop, so the same denial is recorded only this often. */
const REMIND_AFTER = 5 * MINUTE;

export interface Mode {
  /** False is shadow mode, in which the plug-in only records what it would have refused. */
  readonly enforce: boolean;
  readonly whenUnavailable: "allow" | "deny";
  /** The name on its reservations and denials. */
  readonly autoscaler: string;
}

/** Some more nodes for one group. */
export interface Growth {
  readonly group: string;
  readonly node: NodeShape;
  readonly count: number;
}

/** Why fewer nodes fit than were asked for. A denial may have only problems, as when a FleetQuota is still loading. */
export interface Obstacles {
  readonly shortfalls: readonly Shortfall[];
  readonly problems: readonly Problem[];
}

export interface Room extends Obstacles {
  readonly count: number;
}

/** The calls that the expander and the proxy make to the service. */
export class Gate {
  /** When each denial was last recorded, oldest first. */
  readonly #recorded = new Map<string, number>();
  #complaintTime = -Infinity;
  /** When the cluster's bypass ends, as last heard. */
  #bypassEnd = 0;

  constructor(
    readonly client: Quorate,
    readonly mode: Mode,
    readonly log: Log,
    private readonly name: "expander" | "proxy",
  ) {}

  /** False in shadow mode, and during a bypass. */
  get enforces(): boolean {
    return this.mode.enforce && Date.now() >= this.#bypassEnd;
  }

  /** Call it before a decision. If the service does not answer in time, what it last said stands. */
  async checkBypass(timeout: Timeout): Promise<void> {
    if (!this.mode.enforce) return;
    const answer = await this.client.getBypass({}, { timeoutMs: timeout() / 2 }).catch(() => undefined);
    if (!answer) return;
    const { remaining, reason } = answer.bypass ?? {};
    if (remaining && this.enforces) this.log.warn({ reason }, "bypassed, so acting as in shadow mode");
    if (!remaining && this.#bypassEnd > 0) this.log.info({}, "the bypass has ended");
    this.#bypassEnd = remaining ? Date.now() + durationMs(remaining) : 0;
  }

  /** Tells the service who calls, so that `quorate why` can say when it was last heard from. */
  get #plugIn() {
    return { name: this.name, mode: this.enforces ? WireMode.ENFORCED : WireMode.SHADOW };
  }

  /** Whether growth is stopped when nothing can be decided. */
  get failsClosed(): boolean {
    return this.enforces && this.mode.whenUnavailable === "deny";
  }

  /** How many of these nodes fit. */
  async room({ node, count }: Growth, timeout: Timeout): Promise<Room> {
    const asked = Math.min(count, LIMITS.nodesInAsk);
    const request = { asks: [{ node, count: asked, minCount: 1 }], plugIn: this.#plugIn };
    const { allowances } = await this.client.checkCapacity(request, { timeoutMs: timeout() });
    const allowed = allowances[0]?.count ?? 0;
    return { count: allowed === asked ? count : allowed, ...obstaclesIn(allowances) };
  }

  /** Reserves all of these nodes or none. In shadow mode it is a dry run. */
  reserve(id: string, growth: Growth, ttl: number, timeout: Timeout) {
    const request = { ...this.#request(growth), id, ttl: durationFromMs(ttl), dryRun: !this.enforces };
    return this.client.reserve(request, { timeoutMs: timeout() });
  }

  /** Gives back all but `keepOpen` of a reservation's open slots. If the call fails, they expire. */
  async release(id: string, keepOpen: number, timeoutMs = STEP): Promise<void> {
    await this.client.releaseReservation({ id, keepOpen: [keepOpen] }, { timeoutMs }).catch(() => undefined);
  }

  /** Leaves a denial for `quorate why`, unless this group has lately left one for the same cause. */
  recordDenial(growth: Growth, obstacles: Obstacles): void {
    const now = Date.now();
    for (const [old, time] of this.#recorded) {
      if (now - time < REMIND_AFTER) break;
      this.#recorded.delete(old);
    }
    const key = JSON.stringify([
      growth.group,
      obstacles.shortfalls.map((each) => [each.cluster, each.quota, each.resource, each.limit]),
      obstacles.problems.map(({ reason }) => reason),
    ]);
    if (this.#recorded.has(key)) return;
    this.#recorded.set(key, now);

    this.logDenial(growth, obstacles);
    const request = { ...this.#request(growth), id: randomUUID(), dryRun: true, enforced: this.enforces };
    this.client.reserve(request, { timeoutMs: STEP }).catch(() => this.#recorded.delete(key));
  }

  logDenial({ group, count }: Growth, obstacles: Obstacles): void {
    const unless = this.mode.enforce ? "without the bypass" : "with --enforce";
    const message = this.enforces ? "no room" : `no room; ${unless} this would be stopped`;
    this.log.info({ group, count, reason: reasonFor(obstacles) }, message);
  }

  /** An outage fails every group on every loop, so it is logged once a minute. */
  cannotDecide(error: unknown): void {
    if (Date.now() - this.#complaintTime < MINUTE) return;
    this.#complaintTime = Date.now();
    const outcome = this.failsClosed ? "stopped" : "allowed";
    this.log.warn({ error: messageOf(error) }, `cannot decide, so scale-ups are ${outcome}`);
  }

  /** The reservations with slots open for this group, oldest first, whichever process made them. */
  async openReservations(group: string): Promise<Reservation[]> {
    const found = [];
    for await (const each of this.client.listReservations({}, { timeoutMs: STEP })) {
      const ours = each.autoscaler === this.mode.autoscaler && each.group === nameOf(group);
      if (ours && each.slots.some(({ open }) => open > 0)) found.push(each);
    }
    const made = ({ createTime }: Reservation) =>
      Number(createTime?.seconds) + Number(createTime?.nanos) / 1e9;
    return found.sort((a, b) => made(a) - made(b));
  }

  #request({ group, node, count }: Growth) {
    return {
      autoscaler: this.mode.autoscaler,
      group: nameOf(group),
      asks: [{ node, count }],
      plugIn: this.#plugIn,
    };
  }
}

export function obstaclesIn(allowances: readonly Obstacles[]): Obstacles {
  return {
    shortfalls: allowances.flatMap(({ shortfalls }) => shortfalls),
    problems: allowances.flatMap(({ problems }) => problems),
  };
}

export function reasonFor({ shortfalls, problems }: Obstacles): string {
  const limits = shortfalls.map((each) => describeShortfall(each, String));
  return [...problems.map(({ message }) => message), ...limits].join("; ");
}

/** A group's id, cut to the API's limit. The end is kept, because GCE's ids are URLs that differ only there. */
export function nameOf(group: string): string {
  return group.slice(-LIMITS.nameLength);
}
