// The record of a validator, and which validators apply to a cluster.
import { fields } from "../../model/codec.js";
import type { Index, Table, View } from "../../model/records.js";
import { scopesCovering, type Scope } from "../../model/scope.js";
import { compareText } from "../../model/text.js";
import type { Cluster } from "../clusters/clusters.js";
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
}

export interface Validator extends ValidatorSpec {
  readonly owner: string;
}

export const validators: Table<Validator> = {
  kind: "validator",
  codec: fields<Validator>({}),
  key: (validator) => [validator.name, validator.scope],
};

export const validatorsByScope: Index<Validator> = {
  table: validators,
  keys: (validator) => [[validator.scope]],
};

/** The validators that apply to all of a scope. */
export function validatorsOver(view: View, scope: Scope): Validator[] {
  return scopesCovering(scope).flatMap((each) => [...view.scan(validatorsByScope, [each])]);
}

/** The validators that apply to a cluster under any of its names, ordered by name. */
export function validatorsOf(view: View, cluster: Cluster): Validator[] {
  const all = new Set(cluster.names.flatMap((name) => validatorsOver(view, name)));
  return [...all].sort((a, b) => compareText(a.name, b.name));
}
