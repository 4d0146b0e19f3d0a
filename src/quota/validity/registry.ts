// Registering and removing validators.
import { ANONYMOUS, type Caller } from "../../model/caller.js";
import { equal } from "../../model/equal.js";
import { LIMITS } from "../../model/limits.js";
import type { Command, Draft, View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { covers, overlap, type Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { clusters } from "../clusters/clusters.js";
import { enforcedOf, latestOf, quotas, type Quota } from "./quotas.js";
import { rejudgeSome } from "./rejudging.js";
import {
  FILE_OWNER,
  FLEET_HOME,
  validatorChanges,
  validators,
  validatorsNamed,
  validatorsOver,
  type Validator,
  type ValidatorSpec,
} from "./validators.js";
import { verdictOf, type Generation } from "./verdicts.js";

/** Among many quotas, this and the other changes are only begun. `rejudgeSome` then finishes them. */
export function registerValidator(spec: ValidatorSpec, caller: Caller): Command<Validator> {
  return (draft, now) => {
    if (spec.mayRevoke && !caller.administrator) {
      throw new Refusal("ADMINISTRATOR_NEEDED", "validator.may_revoke: only an administrator may set it");
    }
    const known = findValidator(draft, spec);
    if (known) {
      if (spec.revision < known.revision) throw superseded(known, spec.revision);
      if (known.owner === FILE_OWNER && sameSpec(known, spec)) return known;
      if (known.owner === FILE_OWNER) throw fromFile(known);
      requireOwner(known, caller);
    }
    const validator = { ...spec, owner: caller.identity };
    change(draft, [], [validator], now);
    return validator;
  };
}

export function unregisterValidator(scope: Scope, name: string, caller: Caller): Command<void> {
  return (draft, now) => {
    const known = findValidator(draft, { name, scope });
    if (!known) {
      // Removing a validator twice is no error. But if the name is registered under another scope, success would
      // mislead.
      const [other] = overlapping(draft, { name, scope });
      if (!other) return;
      const message = `validator ${quote(name)} is registered for ${quote(other.scope)}; name that as its cluster`;
      throw new Refusal("VALIDATOR_NOT_FOUND", message);
    }
    if (known.owner === FILE_OWNER) throw fromFile(known);
    if (!caller.administrator) requireOwner(known, caller);
    change(draft, [known], [], now);
  };
}

/** Replaces the validators from `--validators`. They displace registered ones of the same name, at any revision. */
export function setFileValidators(specs: readonly ValidatorSpec[]): Command<void> {
  return (draft, now) => {
    const displaced = validatorsNamed(draft).filter((known) => {
      const namesakes = specs.filter(({ name, scope }) => name === known.name && overlap(scope, known.scope));
      if (namesakes.some(({ scope }) => scope === known.scope)) return false;
      return namesakes.length > 0 || known.owner === FILE_OWNER;
    });
    const owned = specs.map((spec) => ({ ...spec, owner: FILE_OWNER }));
    change(draft, displaced, owned, now);
  };
}

/** The quotas whose latest or enforced generation a validator rejects, each with its cluster's name. */
export function* rejectedBy(
  view: View,
  validator: Validator,
): Iterable<{ quota: Quota; clusterName: string }> {
  for (const cluster of [...view.scan(clusters, []), FLEET_HOME]) {
    const clusterName = cluster.names.find((name) => covers(validator.scope, name));
    if (clusterName === undefined) continue;
    for (const quota of view.scan(quotas, [cluster.id])) {
      const rejects = (each?: Generation) => each && verdictOf(each, validator)?.validity === "invalid";
      if (rejects(latestOf(quota)) || rejects(enforcedOf(quota))) yield { quota, clusterName };
    }
  }
}

/** Removes and adds in one step. Otherwise a rejected generation could be enforced while its validator is replaced. */
function change(draft: Draft, removed: readonly Validator[], put: readonly Validator[], now: number): void {
  for (const validator of removed) {
    draft.remove(validators, validator);
    draft.put(validatorChanges, { name: validator.name, scope: validator.scope, after: [] });
  }
  for (const next of put) {
    const { name, scope } = next;
    const begun = draft.get(validatorChanges, [name, scope]);
    if (!sameSpec(findValidator(draft, next), next))
      draft.put(validatorChanges, { name, scope, next, after: [] });
    else if (begun) draft.put(validatorChanges, { ...begun, next });
    else draft.put(validators, next);
    requireRoomFor(draft, next);
  }
  rejudgeSome(draft, now);
}

export function findValidator(
  view: View,
  { name, scope }: Pick<Validator, "name" | "scope">,
): Validator | undefined {
  const changing = view.get(validatorChanges, [name, scope]);
  return changing ? changing.next : view.get(validators, [name, scope]);
}

function requireRoomFor(view: View, validator: Validator): void {
  const other = overlapping(view, validator).find(({ scope }) => scope !== validator.scope);
  if (other) {
    const message = `validator ${quote(other.name)} is registered for ${quote(other.scope)}, which overlaps ${quote(validator.scope)}; remove it or choose another name`;
    throw new Refusal("VALIDATOR_OVERLAPS", message);
  }
  // The file's validators are counted separately. Otherwise callers could use up the limit and make start-up fail.
  const isRival = ({ owner }: Validator) => (owner === FILE_OWNER) === (validator.owner === FILE_OWNER);
  const countIn = (scope: Scope) => validatorsOver(view, scope).filter(isRival).length;
  for (const scope of new Set(validatorsNamed(view).map((each) => each.scope))) {
    if (covers(validator.scope, scope) && countIn(scope) > LIMITS.validatorsInCluster) {
      const message = `${quote(scope)} would be over the limit of ${LIMITS.validatorsInCluster} validators; remove one`;
      throw new Refusal("TOO_MANY", message);
    }
  }
}

function overlapping(view: View, { name, scope }: Pick<Validator, "name" | "scope">): Validator[] {
  return validatorsNamed(view, name).filter((other) => overlap(other.scope, scope));
}

function sameSpec(known: Validator | undefined, spec: ValidatorSpec): boolean {
  return equal(known, { ...spec, owner: known?.owner });
}

/** A name that was registered before access control was switched on is anyone's to take over. */
export function requireOwner({ name, owner }: Validator, caller: Caller): void {
  if (owner === caller.identity || owner === ANONYMOUS.identity) return;
  throw new Refusal("NOT_OWNER", `validator ${quote(name)} belongs to ${quote(owner)}; choose another name`);
}

export function superseded({ name, revision }: Validator, asked: number): Refusal {
  const message = `validator ${quote(name)} is at revision ${revision}, so revision ${asked} should stand by`;
  return new Refusal("REVISION_SUPERSEDED", message);
}

function fromFile({ name }: Validator): Refusal {
  return new Refusal(
    "VALIDATOR_FROM_FILE",
    `validator ${quote(name)} comes from the service's file of validators; edit that file`,
  );
}
