// How many nodes of each ask fit. A decision reads usage records and writes nothing.
import { LIMITS } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { larger, smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import { Refusal } from "../../model/refusal.js";
import type { Shape } from "../../model/shape.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { Headroom, spend, type Charges, type Line } from "./headroom.js";
import { problemsOf } from "./problems.js";
import type { SurgeRecord } from "./surge-records.js";
import { sizeAsk } from "../counting/evidence.js";
import type { Node } from "../counting/nodes.js";
import { inheritedQuotas, latestOf, whyNotValid, type Quota } from "../validity/quotas.js";
import type { Allowance, Ask, Shortfall } from "../reservations/reservations.js";
import { parseSpec } from "../validity/spec.js";
import { Surge } from "./surge.js";
import { Claimables } from "./claimables.js";
import { Taker, type Takeover } from "./takeover.js";
import { combine, type Generation } from "../validity/verdicts.js";
import { limitKey, refOf } from "../counting/quota-ref.js";

export interface Terms {
  readonly maxSurge: number;
  /** Whether the asks may take claimable slots over. */
  readonly mayClaim: boolean;
  /** The shape of one slot that the asks replace. Usage still counts it, so the decision treats it as free room. */
  readonly freed?: Shape;
  /** The same for many slots. */
  readonly takenOver?: readonly { readonly shape: Shape; readonly count: number }[];
  /** The asks' shapes come from `sizeOf` already. */
  readonly sized?: boolean;
}

export interface Answer extends Allowance {
  readonly ask: Ask;
  readonly takeovers: readonly Takeover[];
  readonly surges: readonly Pick<SurgeRecord, "lender" | "shares" | "slot">[];
}

/**
 * Every ask's `minCount` must fit together; then each ask, in order, gets as many more as fit.
 * In a denial every count is 0.
 */
export function decide(view: View, cluster: ClusterId, given: readonly Ask[], terms: Terms): Answer[] {
  const asks = terms.sized ? given : given.map((ask) => sizeAsk(view, cluster, ask));
  requireNothingUnsettled(view, cluster, asks);
  const headroom = new Headroom(view, cluster);
  if (terms.freed) spend(headroom.chargesOf(terms.freed), -1);
  for (const { shape, count } of terms.takenOver ?? []) spend(headroom.chargesOf(shape), -count);
  const claimables = terms.mayClaim ? new Claimables(view, cluster, headroom) : undefined;
  const surge = new Surge(view, cluster, terms.maxSurge);
  const draws = asks.map(
    (ask) => new Draw(ask, headroom.chargesOf(ask.shape), problemsOf(view, ask, headroom), claimables, surge),
  );

  // Asks that can surge go last, so that the free room goes to those that cannot.
  const inOrder = draws.toSorted((a, b) => Number(a.maySurge) - Number(b.maySurge));
  const tried = new Map(inOrder.map((draw) => [draw, draw.takeMinimum()]));
  if ([...tried.values()].some(({ fits }) => !fits)) {
    return draws.map((draw) => {
      return {
        ask: draw.ask,
        count: 0,
        shortfalls: tried.get(draw)?.shortfalls ?? [],
        problems: draw.problems,
        takeovers: [],
        surges: [],
      };
    });
  }
  return draws.map((draw) => draw.takeRest());
}

export interface Room {
  /** Undefined if no quota limits such nodes. */
  readonly count: bigint | undefined;
  /** The limits that keep the ask's `minCount` from fitting. */
  readonly shortfalls: readonly Shortfall[];
  readonly problems?: readonly Problem[];
}

/** How many such nodes fit without surge, and without taking over any claimable slot. */
export function roomFor(view: View, cluster: ClusterId, given: Ask): Room {
  const ask = sizeAsk(view, cluster, given);
  requireNothingUnsettled(view, cluster, [ask]);
  const limits = new Headroom(view, cluster);
  const problems = problemsOf(view, ask, limits);
  if (problems) return { count: 0n, shortfalls: [], problems };

  let count: bigint | undefined;
  const shortfalls: Shortfall[] = [];
  for (const [line, each] of limits.chargesOf(ask.shape)) {
    const headroom = larger(line.left, 0n);
    const needed = each * BigInt(ask.minCount);
    count = smaller(count ?? headroom / each, headroom / each);
    if (needed > headroom) shortfalls.push(shortfallOn(line, headroom, needed));
  }
  return { count, shortfalls };
}

export function shortfallOn(line: Line, headroom: Quantity, needed: Quantity): Shortfall {
  const { usage, resource, limit } = line;
  const keptFor = line.free > line.left ? line.keptFor.map(({ name }) => name) : [];
  const guaranteedTo = keptFor.length > 0 ? keptFor : undefined;
  return {
    ...refOf(usage),
    generation: usage.generation,
    resource,
    limit,
    headroom,
    needed,
    guaranteedTo,
    currency: resource === HOURLY_COST ? usage.currency : undefined,
  };
}

/**
 * Drops shortfalls past `LIMITS.shortfalls`, so that an answer to many asks fits in a message. Each ask keeps its first
 * shortfall, and each limit is still listed at least once, up to as many again.
 */
export function abridged(answers: readonly Answer[]): Answer[] {
  const listed = new Set<string>();
  let count = 0;
  const keeps = (shortfall: Shortfall, index: number) => {
    const limit = limitKey(shortfall);
    const kept =
      count < LIMITS.shortfalls || index === 0 || (count < 2 * LIMITS.shortfalls && !listed.has(limit));
    if (kept) {
      listed.add(limit);
      count++;
    }
    return kept;
  };
  return answers.map((answer) => ({ ...answer, shortfalls: answer.shortfalls.filter(keeps) }));
}

/** What one ask has been given so far in a decision. */
class Draw {
  #taken = 0;
  readonly #taker: Taker;
  readonly #replaced: readonly Node[];
  readonly #surges: Answer["surges"][number][] = [];

  constructor(
    readonly ask: Ask,
    private readonly charges: Charges,
    readonly problems: readonly Problem[] | undefined,
    claimables: Claimables | undefined,
    private readonly surge: Surge,
  ) {
    this.#taker = new Taker(ask.shape, charges, claimables?.openTo(ask.shape) ?? []);
    this.#replaced = surge.replaced(ask.replaces, charges);
  }

  get maySurge(): boolean {
    return this.#replaced.length > 0;
  }

  takeMinimum(): { fits: boolean; shortfalls: Shortfall[] } {
    const shortfalls = this.#takeUpTo(this.ask.minCount);
    const fits = this.#taken === this.ask.minCount;
    // Charge the minimum even if it does not fit, so that later asks also report limits that only the sum exceeds.
    spend(this.charges, this.ask.minCount - this.#taken);
    return { fits, shortfalls };
  }

  takeRest(): Answer {
    const shortfalls = this.#takeUpTo(this.ask.count);
    return {
      ask: this.ask,
      count: this.#taken,
      shortfalls,
      problems: this.problems,
      takeovers: this.#taker.takeovers,
      surges: this.#surges,
    };
  }

  /** Takes as many as fit, up to `count`. Returns the limits that keep the ask from its full count, if any do. */
  #takeUpTo(count: number): Shortfall[] {
    const shortfalls = this.#shortfalls();
    if (this.problems) return shortfalls;
    const before = this.#taken;
    let fitting = BigInt(count - before);
    for (const [line, each] of this.charges) {
      fitting = smaller(fitting, larger(this.#taker.available(line), 0n) / each);
    }
    this.#take(Number(fitting));
    while (this.#taken < count && this.maySurge && this.#surgeOne()) this.#take(1);
    if (this.#taken > before) this.#taker.cover(this.#taken);
    return this.#taken === this.ask.count ? [] : shortfalls;
  }

  #take(count: number): void {
    spend(this.charges, count);
    this.#taken += count;
  }

  #surgeOne(): boolean {
    const replacements = this.surge.surgeOne(
      this.charges,
      (line) => this.#taker.available(line),
      this.#replaced,
    );
    for (const replacement of replacements ?? []) this.#surges.push({ ...replacement, slot: this.#taken });
    return replacements !== undefined;
  }

  #shortfalls(): Shortfall[] {
    const shortfalls: Shortfall[] = [];
    for (const [line, each] of this.charges) {
      const headroom = larger(this.#taker.available(line) + each * BigInt(this.#taken), 0n);
      const needed = each * BigInt(this.ask.count);
      if (needed > headroom) shortfalls.push(shortfallOn(line, headroom, needed));
    }
    return shortfalls;
  }
}

/** The inherited quotas that await a verdict and may select these nodes. Each may have been in force until now. */
export function* unsettledOver(
  view: View,
  cluster: ClusterId,
  asks: readonly Pick<Ask, "shape">[],
): Generator<{ quota: Quota; generation: Generation }> {
  for (const quota of view.list(inheritedQuotas, [cluster])) {
    if (combine(latestOf(quota).verdicts) !== "pending") continue;
    const generation = quota.generations.find(({ verdicts, spec }) => {
      if (combine(verdicts) !== "pending") return false;
      const { selector } = parseSpec(spec);
      return asks.some((ask) => maySelect(selector, ask.shape));
    });
    if (generation) yield { quota, generation };
  }
}

export function requireNothingUnsettled(
  view: View,
  cluster: ClusterId,
  asks: readonly Pick<Ask, "shape">[],
): void {
  for (const { quota, generation } of unsettledOver(view, cluster, asks)) {
    const cause = `quota ${quote(quota.name)} may limit these nodes, but ${whyNotValid(generation)}`;
    throw new Refusal("QUOTA_PENDING", `${cause}; start that validator or remove it`);
  }
}
