// The scale-ups that this process has let through, until their nodes have come or are no longer expected.
import {
  QuorateError,
  ReservationState,
  SyncState,
  type Quorate,
  type Reservation,
} from "../../../../clients/typescript/index.js";
import { LIMITS, MINUTE } from "../../../model/limits.js";
import type { Log } from "../../../runtime/logging.js";
import { STEP } from "../timeout.js";
import type { StatusHistory } from "./status.js";

/** The autoscaler's default `--max-node-provision-time`, after which it stops counting a node that has not come. */
const EXPECTED_FOR = 15 * MINUTE;
/** After a zone with little room is scaled up alone, the other zones get this long to take the rest. */
const SHARE_LASTS = 2 * MINUTE;

interface ScaleUp {
  readonly id: string;
  readonly groups: readonly string[];
  readonly time: number;
  /** The connection that got the answer. After a restart the autoscaler forgets that these nodes are coming. */
  readonly peer: string;
  open: number;
}

export class ScaleUps {
  /** Newest first. */
  #all: ScaleUp[] = [];

  constructor(
    private readonly client: Quorate,
    private readonly ttl: number,
    private readonly log: Log,
  ) {}

  add(scaleUp: Omit<ScaleUp, "time">): void {
    const time = Date.now();
    this.#all = [{ ...scaleUp, time }, ...this.#all.filter((each) => each.time > time - this.ttl)];
  }

  hadShare(group: string): boolean {
    return this.#since(SHARE_LASTS).some(({ groups }) => groups.length === 1 && groups[0] === group);
  }

  /** The ids of the reservations whose open slots this autoscaler counts as nodes of these groups. */
  upcoming(peer: string, isAmong: (group: string) => boolean): string[] {
    return this.#since(EXPECTED_FOR)
      .filter((each) => each.open > 0 && each.peer === peer && each.groups.every(isAmong))
      .slice(0, LIMITS.asks)
      .map(({ id }) => id);
  }

  /** Gives back the slots for which, by the autoscaler's status, no machine is coming. */
  async releaseUnused(history: StatusHistory): Promise<void> {
    const waiting = this.#all.filter(({ open, time }) => open > 0 && time > Date.now() - this.ttl);
    if (waiting.length === 0) return;
    const { cluster } = await this.client.getCluster({}, { timeoutMs: STEP });
    if (cluster?.sync?.state !== SyncState.CURRENT) return;

    // Reservations for the same groups wait for the same machines. The newest keeps its slots, as it expires last.
    const kept = new Map<string, number>();
    for (const scaleUp of waiting) {
      const { id, groups, time } = scaleUp;
      const key = JSON.stringify(groups.toSorted());
      const expected = history.expected(groups, time) - (kept.get(key) ?? 0);
      if (expected === Infinity) continue;
      const keepOpen = [Math.max(0, expected)];
      const reservation = await this.#release(id, keepOpen);
      scaleUp.open = reservation?.slots[0]?.open ?? 0;
      kept.set(key, (kept.get(key) ?? 0) + scaleUp.open);
      if (reservation?.state === ReservationState.RELEASED)
        this.log.info({ reservation: id, groups }, "gave back room that the autoscaler did not use");
    }
  }

  /** Undefined if the reservation was never made, which a lost answer leaves open. */
  async #release(id: string, keepOpen: number[]): Promise<Reservation | undefined> {
    try {
      return (await this.client.releaseReservation({ id, keepOpen }, { timeoutMs: STEP })).reservation;
    } catch (error) {
      if (error instanceof QuorateError && error.reason === "RESERVATION_NOT_FOUND") return undefined;
      throw error;
    }
  }

  #since(age: number): ScaleUp[] {
    return this.#all.filter(({ time }) => time > Date.now() - age);
  }
}
