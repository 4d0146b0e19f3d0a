// Answers the autoscaler with one option, once room is held for all that it will then add.
import { randomUUID } from "node:crypto";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { QuorateError, type NodeShape } from "../../../../clients/typescript/index.js";
import type { Candidates } from "../../../gen/autoscaler/expander_pb.js";
import { LIMITS, MINUTE, SECOND } from "../../../model/limits.js";
import { wireSelector } from "../../../model/selector.js";
import { nameOf, type Gate } from "../gate.js";
import type { Timeout } from "../timeout.js";
import { shapeOfAny, shapeOfTemplate } from "../shape.js";
import { expansionsOf, type Expansion } from "./options.js";
import { isSelected, plan, selectorsOf, withoutBalancing, type Plan } from "./plan.js";
import { rank, type Preference, type Priorities } from "./preferences.js";
import { ScaleUps } from "./scale-ups.js";
import { Templates } from "./templates.js";
import { Trim, type Request } from "./trim.js";

/** The ttl of the reservation behind a trim, so that it lapses if the autoscaler does not ask again. */
const TRIM_TTL = 2 * MINUTE;
/** How long the autoscaler has to mark the trim quotas valid. Long enough for the lease to change hands. */
const TRIM_TIMEOUT = 45 * SECOND;
const TRY_TRIMS_AGAIN = 5 * MINUTE;
/** With less time than this for a step, an answer may not reach the autoscaler before its deadline. */
const TIME_TO_VETO = SECOND / 4;

export interface Call {
  /** The autoscaler's end of the connection, which changes when it restarts. */
  readonly peer: string;
  readonly timeout: Timeout;
}

export class Holder {
  priorities: Priorities = [];
  readonly scaleUps: ScaleUps;
  readonly #templates: Templates;
  #trim: Trim | undefined;
  #lastCall = 0;
  #noTrimsUntil = 0;
  /** The connection of an autoscaler that has marked a trim quota valid, and so is known to read quotas. */
  #trimmingPeer = "";

  constructor(
    private readonly gate: Gate,
    private readonly settings: { readonly prefer: readonly Preference[]; readonly ttl: number },
  ) {
    this.scaleUps = new ScaleUps(gate.client, settings.ttl, gate.log);
    this.#templates = new Templates(gate.client);
  }

  /** The group to scale up, or undefined to veto this loop. Throws if the service cannot decide. */
  async choose({ options, templates }: Candidates, call: Call): Promise<string | undefined> {
    this.#lastCall = Date.now();
    const nodes = await this.#templates.read(templates, call.timeout);
    const nodeOf = (group: string) => nodes.get(group) ?? shapeOfTemplate();
    const expansions = expansionsOf(options, nodeOf);

    const trim = this.#trim;
    if (trim) {
      const option = trim.peer === call.peer ? trim.findIn(expansions) : undefined;
      if (option && trim.isKnown) return this.#letThrough(trim, option, call);
      if (option && (await this.#keepWaiting(trim, call))) return undefined;
      this.#trim = undefined;
      await this.gate.release(trim.request.id, 0, call.timeout());
    }
    return this.#reserve(expansions, nodeOf, call);
  }

  /** Called for each finished loop. If the autoscaler did not call us in it, the pending trim is not needed. */
  async noteLoop(time: number): Promise<void> {
    const trim = this.#trim;
    if (!trim || time <= this.#lastCall) return;
    this.#trim = undefined;
    await this.gate.release(trim.request.id, 0);
  }

  async #reserve(
    options: Expansion[],
    nodeOf: (group: string) => NodeShape,
    call: Call,
  ): Promise<string | undefined> {
    const chosen = await this.#plan(options, call);
    if (!chosen) return undefined;
    const request = this.#requestFor(chosen, nodeOf, call);
    try {
      if (!(await this.gate.client.reserve(request, { timeoutMs: call.timeout() })).granted) return undefined;
    } catch (error) {
      if (error instanceof QuorateError && error.reason === "LIMITS_NOT_PUBLISHED") {
        this.#stopTrimming(error.message);
        return this.#reserve(options, nodeOf, call);
      }
      // The reservation may exist though its answer was lost. Keep it if the scale-up may go ahead, as it also does
      // when our veto comes too late. What the autoscaler does not use is given back as usual.
      const vetoes = this.gate.failsClosed && call.timeout() > TIME_TO_VETO;
      if (vetoes || chosen.needsTrim) void this.gate.release(request.id, 0);
      else this.#expect(request.id, chosen, chosen.count, call);
      throw error;
    }
    if (!chosen.needsTrim) return this.#granted(request.id, chosen, chosen.count, call);
    this.#trim = new Trim(this.gate.client, request, chosen, call.peer);
    await this.#trim.awaitQuotas(call.timeout);
    return undefined;
  }

  async #plan(options: readonly Expansion[], { timeout }: Call): Promise<Plan | undefined> {
    const { gate } = this;
    const canTrim = Date.now() >= this.#noTrimsUntil;
    const most = Math.max(...options.map(({ count }) => count));
    const measuring = options.map(async (option) => {
      const room = await gate.room({ ...option, count: most }, timeout);
      if (room.count < (canTrim ? 1 : option.count)) gate.recordDenial(option, room);
      return [option, room.count] as const;
    });
    const rooms = new Map(await Promise.all(measuring));
    const roomOf = (option: Expansion) => rooms.get(option) ?? 0;
    const tiers = rank(options, this.settings.prefer, this.priorities);
    const chosen = plan({ tiers, roomOf, canTrim, hadShare: ({ group }) => this.scaleUps.hadShare(group) });
    if (!chosen || chosen.open.length === 1) return chosen;

    const node = shapeOfAny(chosen.open.map((each) => each.node));
    const together = await gate.room({ ...chosen.option, node, count: chosen.count }, timeout);
    const alone = Math.min(chosen.count, roomOf(chosen.option));
    return together.count < alone ? withoutBalancing(chosen, canTrim) : chosen;
  }

  #requestFor(chosen: Plan, nodeOf: (group: string) => NodeShape, { peer }: Call): Request {
    const { option, open, needsTrim } = chosen;
    const count = Math.min(chosen.count, LIMITS.nodesInAsk);
    const { selector, excluded } = selectorsOf(chosen);
    const upcoming = this.scaleUps.upcoming(peer, (group) => isSelected(selector, { node: nodeOf(group) }));
    return {
      id: randomUUID(),
      autoscaler: this.gate.mode.autoscaler,
      group: nameOf(option.group),
      nodeGroups: open.slice(0, LIMITS.nodeGroups).map(({ group }) => nameOf(group)),
      asks: [{ node: shapeOfAny(open.map(({ node }) => node)), count, minCount: needsTrim ? 1 : count }],
      ttl: durationFromMs(needsTrim ? TRIM_TTL : this.settings.ttl),
      trim: needsTrim
        ? { selector: wireSelector(selector), excluded: excluded.map(wireSelector), upcoming }
        : undefined,
    };
  }

  /** False if the trim must be given up. */
  async #keepWaiting(trim: Trim, { peer, timeout }: Call): Promise<boolean> {
    await trim.awaitQuotas(timeout);
    if (trim.hasEnded) return false;
    if (trim.isKnown || Date.now() < trim.start + TRIM_TIMEOUT) return true;
    if (peer !== this.#trimmingPeer)
      this.#stopTrimming(
        "no published quota was marked valid; run the autoscaler with --capacity-quotas-enabled",
      );
    return false;
  }

  async #letThrough(trim: Trim, option: Expansion, call: Call): Promise<string | undefined> {
    const { id } = trim.request;
    [this.#trim, this.#trimmingPeer] = [undefined, call.peer];
    try {
      // Renewing also deletes the trim quotas. The autoscaler has read them by now.
      const renewal = { id, ttl: durationFromMs(this.settings.ttl) };
      const { reservation } = await this.gate.client.renewReservation(renewal, {
        timeoutMs: call.timeout(),
      });
      const held = reservation?.slots[0]?.open ?? 0;
      if (option.count < held) void this.gate.release(id, option.count);
      return this.#granted(id, trim.plan, Math.min(option.count, held), call);
    } catch (error) {
      this.gate.cannotDecide(error);
      void this.gate.release(id, 0);
      return undefined;
    }
  }

  #expect(id: string, { open }: Plan, count: number, { peer }: Call): void {
    this.scaleUps.add({ id, groups: open.map((each) => each.group), peer, open: count });
  }

  #granted(id: string, granted: Plan, count: number, call: Call): string {
    const { group } = granted.option;
    this.#expect(id, granted, count, call);
    this.gate.log.info({ group, count, reservation: id }, "reserved");
    return group;
  }

  #stopTrimming(cause: string): void {
    this.#noTrimsUntil = Date.now() + TRY_TRIMS_AGAIN;
    this.gate.log.warn({ cause }, "cannot trim scale-ups, so those that fit only in part are vetoed");
  }
}
