// Narrows a NodeClaim that does not fit: drops instance types, zones or capacity types, as few as it can, until it
// does.
import { HOURLY_COST, INSTANCE_TYPE } from "../../model/names.js";
import type { Quantity } from "../../model/quantity.js";
import { amountOf } from "../../model/resources.js";
import { ANY_OTHER, maySelect } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { Answer } from "../decision/decision.js";
import type { Shortfall } from "../reservations/reservations.js";
import type { Budget } from "./budget.js";
import { filtered, type Choices, type Condition, type Launch } from "./choices.js";
import type { ClaimRequirement } from "./claim.js";
import type { QuotaRef } from "../counting/quota-ref.js";
import type { Usage } from "../counting/usage.js";

/** The first half of the tries go to the broadest candidates, and the rest to the narrowest, which most likely fit. */
const TRIES = 32;

export interface Limits {
  readonly budget: Budget;
  /** Whether the quotas allow one more node of this shape. It reserves nothing. */
  decide(slot: Shape): Answer;
  usageOf(quota: QuotaRef): Usage | undefined;
  /** The most of a resource that surge could add. */
  surgeRoom(resource: string): Quantity;
}

export interface Fit {
  readonly choices: Choices;
  readonly answer: Answer;
}

/** Searches, within TRIES, for choices that fit and leave the most combinations. */
export function narrow(
  launch: Launch,
  from: Choices,
  limits: Limits,
  demands: readonly ClaimRequirement[],
): Fit | undefined {
  const isEnough = (choices: Choices) => breadthOf(choices) > 0 && !unmetDemand(choices, demands);
  const candidates = [from].filter(isEnough);
  for (let tries = 0; tries < TRIES; tries++) {
    candidates.sort(broadestFirst);
    const choices = tries < TRIES / 2 ? candidates.shift() : candidates.pop();
    if (!choices) break;
    const answer = limits.decide(launch.slotFor(choices));
    if (answer.count > 0) return { choices, answer };
    if (answer.problems) break;
    const narrower = [
      ...waysPast(answer.shortfalls, launch, choices, limits),
      ...answer.shortfalls.flatMap((each) =>
        each.guaranteedTo ? intoShares(each, launch, choices, limits) : [],
      ),
    ];
    candidates.push(...narrower.filter((each) => breadthOf(each) < breadthOf(choices) && isEnough(each)));
  }
  return undefined;
}

/**
 * Yields narrower choices that may fit. A limit can be met, by dropping the types that are too large for it, or
 * avoided, by dropping what its quota selects, such as zone a. Meeting one limit also meets all looser ones on that
 * resource. So this avoids the limits one by one, tightest first, and yields the other ways out at each step.
 */
function* waysPast(
  shortfalls: readonly Shortfall[],
  launch: Launch,
  from: Choices,
  limits: Limits,
): Iterable<Choices> {
  const tightness = ({ headroom, needed }: Shortfall) => Number(headroom) / Number(needed);
  let choices = from;
  for (const shortfall of shortfalls.toSorted((a, b) => tightness(a) - tightness(b))) {
    const { resource, headroom } = shortfall;
    const upTo = (most: Quantity) =>
      resource === HOURLY_COST
        ? limits.budget.waysWithin(choices, most)
        : [
            filtered(
              choices,
              INSTANCE_TYPE,
              ({ type }) => !type || amountOf(type.capacity, resource) <= most,
            ),
          ];
    const meeting = launch.claim.shape.cost(resource) <= headroom ? upTo(headroom) : [];
    if (meeting.some((each) => breadthOf(each) === breadthOf(choices))) continue;
    const conditions = launch.conditionsOf(limits.usageOf(shortfall)?.selector ?? []);
    const [avoiding, ...others] = waysAround(conditions, choices);
    if (avoiding && breadthOf(avoiding) === breadthOf(choices)) continue;

    yield* meeting;
    if (limits.surgeRoom(resource) > 0n) yield* upTo(headroom + limits.surgeRoom(resource));
    yield* others;
    if (!avoiding || breadthOf(avoiding) === 0) return;
    choices = avoiding;
  }
  yield choices;
}

/** For each share that room is kept for, the choices with which the claim is sure to be that share's. */
function intoShares(shortfall: Shortfall, launch: Launch, from: Choices, limits: Limits): Choices[] {
  const ways: Choices[] = [];
  let choices = from;
  for (const { name, selector, elsewhere } of limits.usageOf(shortfall)?.shares ?? []) {
    if (elsewhere || !maySelect(selector, launch.slotFor(choices))) continue;
    const conditions = launch.conditionsOf(selector);
    if (shortfall.guaranteedTo?.includes(name))
      ways.push(
        conditions.reduce((left, { decider, isSurelyMet }) => filtered(left, decider, isSurelyMet), choices),
      );
    // A later share gets the claim only if this one cannot select it.
    const [avoiding] = waysAround(conditions, choices);
    if (!avoiding || breadthOf(avoiding) === 0) break;
    choices = avoiding;
  }
  return ways;
}

/** The ways to keep a selector from matching, broadest first. */
function waysAround(conditions: readonly Condition[], choices: Choices): Choices[] {
  return conditions
    .map(({ decider, mayBeMet }) => filtered(choices, decider, (option) => !mayBeMet(option)))
    .sort(broadestFirst);
}

/** The first `minValues` that these choices no longer satisfy. A type whose label is unknown counts as a new value. */
export function unmetDemand(
  choices: Choices,
  demands: readonly ClaimRequirement[],
): (ClaimRequirement & { left: number }) | undefined {
  const valuesLeft = (key: string) => {
    const options = choices.get(key) ?? choices.get(INSTANCE_TYPE) ?? [{ value: ANY_OTHER }];
    if (options.some(({ value }) => value === ANY_OTHER)) return Infinity;
    return new Set(options.map((option) => option.type?.labels.get(key) ?? option)).size;
  };
  return demands
    .map((demand) => ({ ...demand, left: valuesLeft(demand.key) }))
    .find(({ left, minValues }) => left < minValues);
}

function broadestFirst(a: Choices, b: Choices): number {
  return breadthOf(b) - breadthOf(a);
}

function breadthOf(choices: Choices): number {
  return [...choices.values()].reduce((product, { length }) => product * length, 1);
}
