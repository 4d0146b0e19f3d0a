// The record of a validator, and which validators apply to a cluster.
import { fields } from "../../model/codec.js";
import type { Index, Table, View } from "../../model/records.js";
import { scopesCovering, type Scope } from "../../model/scope.js";
import { compareText } from "../../model/text.js";
import { clusterNamed, getCluster, type Cluster, type ClusterId } from "../clusters/clusters.js";
import { FLEET } from "../counting/quota-ref.js";
import type { Policy } from "./policy.js";

/** The built-in validator, which judges every quota. */
export const WELL_FORMED = "well-formed";

/** The owner of the validators that `--validators` names. No caller has this identity. */
export const FILE_OWNER = "--validators";

export type Judge =
  | { readonly kind: "policy"; readonly policy: Policy }
  | { readonly kind: "reporting" }
  | { readonly kind: "fromCondition"; readonly type: string };

export interface ValidatorSpec {
  readonly scope: Scope;
  readonly name: string;
  readonly revision: number;
  readonly judge: Judge;
  readonly mayRevoke: boolean;
  /** It judges FleetQuotas too. Only for the scope "*". */
  readonly fleetQuotas?: boolean;
}

export interface Validator extends ValidatorSpec {
  readonly owner: string;
}

export const validators: Table<Validator> = {
  kind: "validator",
  codec: fields<Validator>({ fleetQuotas: "optional" }),
  key: (validator) => [validator.name, validator.scope],
};

export const validatorsByScope: Index<Validator> = {
  table: validators,
  keys: (validator) => [[validator.scope]],
};

/**
 * A validator on its way in or out, while quotas are judged again a few at a time. It counts from the start: whatever
 * is judged meanwhile is judged by `next`. But `validators`, which callers see, gets `next` only once every quota has
 * been judged, and loses a removed one at once. So no quota is ever shown beside a validator whose verdict it lacks.
 */
export interface ValidatorChange {
  readonly name: string;
  readonly scope: Scope;
  /** Undefined if it is being removed. */
  readonly next?: Validator;
  /** The key of the last quota that has been judged again. Empty before the first. */
  readonly after: readonly string[];
}

export const validatorChanges: Table<ValidatorChange> = {
  kind: "validator-change",
  codec: fields<ValidatorChange>({ next: "optional" }),
  key: ({ name, scope }) => [name, scope],
};

/** The order of records in their table. */
export function compareKeys(a: readonly string[], b: readonly string[]): number {
  const at = a.findIndex((part, index) => part !== b[index]);
  return at < 0 || at >= b.length ? a.length - b.length : compareText(a[at] ?? "", b[at] ?? "");
}

/** The validators that count, of this name or of any. */
export function validatorsNamed(view: View, name?: string): Validator[] {
  const stored = view.list(validators, name === undefined ? [] : [name]);
  return withChanges(view, stored, (each) => name === undefined || each.name === name);
}

function withChanges(view: View, stored: Validator[], isWanted: (next: Validator) => boolean): Validator[] {
  const changes = view.list(validatorChanges, []);
  if (changes.length === 0) return stored;
  return [
    ...stored.filter((each) => !view.get(validatorChanges, validators.key(each))),
    ...changes.flatMap(({ next }) => (next && isWanted(next) ? next : [])),
  ];
}

/** The validators that apply to all of a scope. */
export function validatorsOver(view: View, scope: Scope): Validator[] {
  const scopes = scopesCovering(scope);
  const stored = scopes.flatMap((each) => view.list(validatorsByScope, [each]));
  return withChanges(view, stored, (each) => scopes.includes(each.scope));
}

/** Where a quota is: in a cluster, or in FLEET_HOME. */
export type Home = Pick<Cluster, "id" | "names">;

export const FLEET_HOME: Home = { id: FLEET, names: [FLEET] };

export function homeOf(view: View, id: ClusterId): Home {
  return id === FLEET ? FLEET_HOME : getCluster(view, id);
}

export function homeNamed(view: View, name: string): Home {
  return name === FLEET ? FLEET_HOME : clusterNamed(view, name);
}

/** The validators that apply to a cluster under any of its names, or to FleetQuotas. Ordered by name. */
export function validatorsOf(view: View, home: Home): Validator[] {
  const all = new Set(home.names.flatMap((name) => validatorsOver(view, name)));
  return [...all]
    .filter((each) => home.id !== FLEET || each.fleetQuotas)
    .sort((a, b) => compareText(a.name, b.name));
}
