// What validators say of one generation, and what that adds up to.
import { LIMITS } from "../../model/limits.js";
import type { Scope } from "../../model/scope.js";
import { shorten } from "../../model/text.js";
import type { Work } from "../../model/work.js";
import type { Condition } from "../observed.js";
import { judgeByPolicy } from "./policy.js";
import { parseSpec, type QuotaSpec } from "./spec.js";
import { WELL_FORMED, type Validator } from "./validators.js";

export type Validity = "pending" | "valid" | "invalid";

export interface Opinion {
  readonly validity: Validity;
  readonly reason: string;
  readonly message: string;
}

export interface Verdict extends Opinion {
  readonly validator: string;
  /** A cluster in two inventories may be judged by two validators of one name. */
  readonly scope: Scope;
  /** When it was given or, while pending, since when it has been awaited. */
  readonly time: number;
}

export interface Generation {
  readonly number: number;
  readonly spec: QuotaSpec;
  /** One from every validator that applies, pending until it answers. */
  readonly verdicts: readonly Verdict[];
  /** The status conditions whose `observedGeneration` was this one, as last seen while it was the latest. */
  readonly conditions: readonly Condition[];
  readonly time: number;
  readonly changedBy: string;
}

export function combine(verdicts: readonly Verdict[]): Validity {
  if (verdicts.some((verdict) => verdict.validity === "invalid")) return "invalid";
  if (verdicts.some((verdict) => verdict.validity === "pending")) return "pending";
  return "valid";
}

export function saying(validity: Validity, generation: Generation): string[] {
  return generation.verdicts
    .filter((verdict) => verdict.validity === validity)
    .map(({ validator }) => validator);
}

export function isFrom(verdict: Verdict, { name, scope }: Pick<Validator, "name" | "scope">): boolean {
  return verdict.validator === name && verdict.scope === scope;
}

export function verdictOf(
  generation: Generation,
  validator: Pick<Validator, "name" | "scope">,
): Verdict | undefined {
  return generation.verdicts.find((verdict) => isFrom(verdict, validator));
}

/** More than fit in a message. */
const MOST_COMPLAINTS = 200;

const BUILT_IN = { name: WELL_FORMED, scope: "*" };
const ACCEPTS: Opinion = { validity: "valid", reason: "", message: "" };

/** Gives a generation one verdict from each of these validators, reusing those it has, and drops any others. */
export function judge(
  quota: string,
  generation: Generation,
  validators: readonly Validator[],
  now: number,
): Generation {
  const verdicts = validators.map((validator): Verdict => {
    const earlier = verdictOf(generation, validator);
    const opinion = opinionOf(validator, quota, generation, earlier);
    const time = earlier?.validity === opinion.validity ? earlier.time : now;
    return { ...opinion, validator: validator.name, scope: validator.scope, time };
  });
  const builtIn = verdictOf(generation, BUILT_IN) ?? {
    ...wellFormed(generation.spec),
    validator: BUILT_IN.name,
    scope: BUILT_IN.scope,
    time: now,
  };
  return { ...generation, verdicts: [builtIn, ...verdicts] };
}

/** Judges a spec that has not been applied. Validators that report or set a condition are left pending. */
export function* judgeUnstored(
  quota: string,
  spec: QuotaSpec,
  validators: readonly Validator[],
  now: number,
): Work<Generation> {
  let generation = judge(
    quota,
    { number: 0, spec, verdicts: [], conditions: [], time: now, changedBy: "" },
    [],
    now,
  );
  for (let count = 1; count <= validators.length; count++) {
    yield;
    generation = judge(quota, generation, validators.slice(0, count), now);
  }
  yield;
  return generation;
}

function opinionOf({ judge }: Validator, quota: string, generation: Generation, earlier?: Verdict): Opinion {
  switch (judge.kind) {
    case "policy": {
      if (earlier) return earlier;
      const rejection = judgeByPolicy(judge.policy, quota, generation.spec);
      return rejection ? { validity: "invalid", ...rejection } : ACCEPTS;
    }
    case "reporting":
      return earlier ?? awaiting("its report");
    case "fromCondition": {
      const condition = generation.conditions.find(({ type }) => type === judge.type);
      // If the condition is removed, the verdict that it gave stands.
      if (!condition) return earlier ?? awaiting(`the condition ${judge.type}`);
      const { holds, reason, message } = condition;
      return { validity: holds ? "valid" : "invalid", reason, message };
    }
  }
}

function awaiting(what: string): Opinion {
  return { validity: "pending", reason: "Awaited", message: `waiting for ${what}` };
}

function wellFormed(spec: QuotaSpec): Opinion {
  const { complaints } = parseSpec(spec);
  if (complaints.length === 0) return ACCEPTS;
  return {
    validity: "invalid",
    reason: "Malformed",
    message: shorten(complaints.slice(0, MOST_COMPLAINTS).join(". "), LIMITS.messageLength),
  };
}
