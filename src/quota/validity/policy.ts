// Policy validators, which the service runs itself: denied label keys, allowed resources and CEL rules.
import { LIMITS, requireAtMost } from "../../model/limits.js";
import { checkQualifiedName, isDnsSubdomain } from "../../model/names.js";
import { invalid } from "../../model/refusal.js";
import { printable, quote, shorten } from "../../model/text.js";
import { bind, type Bindings } from "../../cel/bindings.js";
import { Budget } from "../../cel/budget.js";
import { compile, type Failure, type Program } from "../../cel/program.js";
import type { WrittenSelector } from "../../model/selector.js";
import type { FleetSpec } from "./fleet-spec.js";
import type { QuotaSpec } from "./spec.js";

/** CEL over `object`, true when the quota is acceptable. */
export interface Rule {
  readonly expression: string;
  readonly message: string;
}

export interface Policy {
  /** "example.com/*" covers a prefix. */
  readonly deniedLabelKeys: readonly string[];
  /** Empty allows all. */
  readonly allowedResources: readonly string[];
  readonly rules: readonly Rule[];
}

interface Objection {
  readonly reason: "DeniedLabelKey" | "ResourceNotAllowed" | "RuleRejected" | "RuleFailed";
  readonly message: string;
}

/** Parsing takes time by the byte, and all of a policy's rules are parsed at once. */
const MOST_BYTES_IN_ALL = 4 * LIMITS.expressionBytes;

/**
 * Throws a Refusal if the policy is malformed or too costly. The message names the bad field, starting with `field`.
 */
export function requireSoundPolicy(policy: Policy, field: string): void {
  requireEntries(policy.deniedLabelKeys, `${field}.deniedLabelKeys`, checkDeniedKey);
  requireEntries(policy.allowedResources, `${field}.allowedResources`, checkQualifiedName);
  requireSmallRules(policy.rules, `${field}.rules`);
  requireRunnableRules(policy.rules, `${field}.rules`);
}

function requireEntries(
  entries: readonly string[],
  field: string,
  check: (entry: string) => string | undefined,
): void {
  requireAtMost(field, entries.length, LIMITS.policyEntries, "entries");
  for (const [index, entry] of entries.entries()) {
    const complaint = check(entry);
    if (complaint) throw invalid(`${field}[${index}]`, complaint);
  }
}

function checkDeniedKey(entry: string): string | undefined {
  if (!entry.includes("*")) return checkQualifiedName(entry);
  if (entry.endsWith("/*") && isDnsSubdomain(entry.slice(0, -2))) return undefined;
  return `${quote(entry)} is not a legal prefix; write one like "example.com/*"`;
}

function requireSmallRules(rules: readonly Rule[], field: string): void {
  requireAtMost(field, rules.length, LIMITS.policyRules, "rules");
  let bytesInAll = 0;
  for (const [index, { expression, message }] of rules.entries()) {
    const bytes = new TextEncoder().encode(expression).length;
    requireAtMost(`${field}[${index}].expression`, bytes, LIMITS.expressionBytes, "bytes");
    requireAtMost(`${field}[${index}].message`, message.length, LIMITS.messageLength, "characters");
    bytesInAll += bytes;
  }
  requireAtMost(field, bytesInAll, MOST_BYTES_IN_ALL, "bytes of expressions");
}

const SAMPLE = bindQuota("sample", {
  selector: {
    matchLabels: new Map([["kubernetes.io/arch", "amd64"]]),
    matchExpressions: [{ key: "example.com/pool", operator: "In", values: ["batch", "general"] }],
  },
  limits: new Map(Object.entries({ cpu: "64", memory: "256Gi", nodes: "10" })),
  flaws: [],
});

function requireRunnableRules(rules: readonly Rule[], field: string): void {
  const budget = new Budget();
  for (const [index, rule] of rules.entries()) {
    const place = `${field}[${index}].expression`;
    const program = programOf(rule);
    if ("complaint" in program) throw invalid(place, program.complaint);

    // Rules that are always costly would reject every quota.
    program.run(SAMPLE, budget);
    if (budget.exhausted) {
      throw invalid(place, "the rules up to this one cost too much even for a small quota; simplify them");
    }
  }
}

/** Undefined when the policy accepts. Never throws, also for a malformed spec. */
export function judgeByPolicy(
  policy: Policy,
  quotaName: string,
  spec: QuotaSpec,
): { reason: string; message: string } | undefined {
  const objections = [
    ...objectToKeys(policy.deniedLabelKeys, spec),
    ...objectToResources(policy.allowedResources, spec),
    ...objectByRules(policy.rules, quotaName, spec),
  ];
  const [first] = objections;
  return first && { reason: first.reason, message: joinToFit(objections.map(({ message }) => message)) };
}

function* objectToKeys(denied: readonly string[], { selector, fleet }: QuotaSpec): Iterable<Objection> {
  const isDenied = (key: string) =>
    denied.includes(key) || denied.includes(`${key.slice(0, key.indexOf("/") + 1)}*`);
  const ofNodes = [selector, ...(fleet?.shares.map((share) => share.selector) ?? [])];
  const used = new Set(
    ofNodes.flatMap((each) => [...each.matchLabels.keys(), ...each.matchExpressions.map(({ key }) => key)]),
  );
  const keys = [...used].filter(isDenied);
  if (keys.length > 0) yield { reason: "DeniedLabelKey", message: `the selector may not use ${list(keys)}` };
}

function* objectToResources(allowed: readonly string[], { limits }: QuotaSpec): Iterable<Objection> {
  if (allowed.length === 0) return;
  const others = [...limits.keys()].filter((resource) => !allowed.includes(resource));
  if (others.length === 0) return;
  yield {
    reason: "ResourceNotAllowed",
    message: `${list(others)} may not be limited, only ${list(allowed)}`,
  };
}

function* objectByRules(rules: readonly Rule[], quotaName: string, spec: QuotaSpec): Iterable<Objection> {
  if (rules.length === 0) return;
  const bindings = bindQuota(quotaName, spec);
  const budget = new Budget();
  for (const rule of rules) {
    const program = programOf(rule);
    const outcome = "complaint" in program ? program : program.run(bindings, budget);
    if (outcome === true) continue;

    const name = `the rule ${quote(rule.expression.trim().replace(/\s+/g, " "))}`;
    yield outcome === false
      ? { reason: "RuleRejected", message: printable(rule.message.trim()) || `${name} is not met` }
      : { reason: "RuleFailed", message: `${name} failed: ${outcome.complaint}` };
    if (budget.exhausted) return;
  }
}

/** Keyed weakly by the rule. Unlike in a cache of fixed size, one policy's programs cannot evict another's. */
const programs = new WeakMap<Rule, Program | Failure>();

function programOf(rule: Rule): Program | Failure {
  const program = programs.get(rule) ?? compile(rule.expression, ["object"]);
  programs.set(rule, program);
  return program;
}

/** Rules see only the name and spec. A verdict lasts for a generation, and labels or status can change within one. */
function bindQuota(name: string, { selector, limits, fleet }: QuotaSpec): Bindings {
  const spec = { selector: asSelector(selector), limits: asAmounts(limits) };
  if (!fleet)
    return bind({
      object: { apiVersion: "autoscaling.x-k8s.io/v1beta1", kind: "CapacityQuota", metadata: { name }, spec },
    });

  const shares = fleet.shares.map((share) => ({
    name: share.name,
    clusters: asClusters(share.clusters),
    selector: asSelector(share.selector),
    guaranteed: asAmounts(share.guaranteed),
  }));
  const more = {
    clusters: asClusters(fleet.clusters),
    shares: unlessEmpty(shares),
    requireCurrent: fleet.requireCurrent,
  };
  return bind({
    object: {
      apiVersion: "quorate.dev/v1alpha1",
      kind: "FleetQuota",
      metadata: { name },
      spec: { ...spec, ...more },
    },
  });
}

function asSelector(selector: WrittenSelector) {
  const matchLabels = selector.matchLabels.size > 0 ? selector.matchLabels : undefined;
  const matchExpressions = unlessEmpty(selector.matchExpressions)?.map(({ key, operator, values }) => ({
    key,
    operator,
    values: unlessEmpty(values),
  }));
  return (matchLabels ?? matchExpressions) && { matchLabels, matchExpressions };
}

function asAmounts(amounts: ReadonlyMap<string, string>) {
  return { resources: new Map(Array.from(amounts, ([resource, text]) => [resource, intOrString(text)])) };
}

function asClusters({ inventories, clusterSet, selector }: FleetSpec["clusters"]) {
  const given = {
    inventories: unlessEmpty(inventories),
    clusterSet: clusterSet || undefined,
    selector: asSelector(selector),
  };
  return Object.values(given).some(Boolean) ? given : undefined;
}

function unlessEmpty<V>(values: readonly V[]): readonly V[] | undefined {
  return values.length > 0 ? values : undefined;
}

function intOrString(text: string): bigint | string {
  return /^0*\d{1,19}$/.test(text) && BigInt(text) < 2n ** 63n ? BigInt(text) : text;
}

function list(names: readonly string[]): string {
  return names.toSorted().map(quote).join(", ");
}

/** Joins messages within the length limit. The longest are cut first, so that one cannot crowd out the others. */
function joinToFit(messages: readonly string[]): string {
  let room = LIMITS.messageLength - messages.length * "…; ".length;
  let sharers = messages.length;
  for (const length of messages.map((message) => message.length).sort((a, b) => a - b)) {
    if (length * sharers > room) break;
    room -= length;
    sharers--;
  }
  const share = sharers > 0 ? Math.floor(room / sharers) : Infinity;
  return messages.map((message) => shorten(message, share)).join("; ");
}
