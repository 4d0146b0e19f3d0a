// A scale-up that fits only in part. Its room is held while the autoscaler picks up the quotas that trim it.
import { setTimeout } from "node:timers/promises";
import { ReservationState, type Quorate } from "../../../../clients/typescript/index.js";
import { SECOND } from "../../../model/limits.js";
import type { Timeout } from "../timeout.js";
import { maySpreadTo, type Expansion } from "./options.js";
import { isSelected, selectorsOf, type Plan } from "./plan.js";

const ASK_EVERY = SECOND / 10;
/** For the autoscaler's own cache to show the condition that it wrote. */
const CACHE_LAG = SECOND / 2;

export type Request = Parameters<Quorate["reserve"]>[0] & { readonly id: string };

export class Trim {
  readonly start = Date.now();
  /** The autoscaler had the quotas in its cache before we last answered, so its next loop goes by them. */
  isKnown = false;
  /** Its reservation is no longer open. */
  hasEnded = false;

  constructor(
    private readonly client: Quorate,
    readonly request: Request,
    readonly plan: Plan,
    readonly peer: string,
  ) {}

  /** The trimmed option, if it is offered again and the quotas still cover every group that its nodes may go to. */
  findIn(options: readonly Expansion[]): Expansion | undefined {
    const { selector, excluded } = selectorsOf(this.plan);
    const isCovered = (other: Expansion) =>
      this.plan.open.some(({ group }) => group === other.group)
        ? isSelected(selector, other)
        : excluded.some((each) => isSelected(each, other));
    const option = options.find(({ group }) => group === this.plan.option.group);
    return option && options.every((other) => !maySpreadTo(option, other) || isCovered(other))
      ? option
      : undefined;
  }

  /**
   * The autoscaler reads its quotas before it asks, so those that become valid during a call count only from the
   * next. Waiting for them in this call saves a loop. It never throws, since this loop must be vetoed regardless.
   */
  async awaitQuotas(timeout: Timeout): Promise<void> {
    const end = Date.now() + timeout();
    do {
      // The same request again gives the reservation as it is now.
      const answer = await this.client.reserve(this.request, { timeoutMs: timeout() }).catch(() => undefined);
      this.hasEnded = answer !== undefined && answer.reservation?.state !== ReservationState.OPEN;
      if (this.hasEnded) return;
      if (answer?.reservation?.trimReady) {
        await setTimeout(Math.min(CACHE_LAG, timeout()));
        this.isKnown = true;
        return;
      }
      await setTimeout(ASK_EVERY);
    } while (Date.now() < end);
  }
}
