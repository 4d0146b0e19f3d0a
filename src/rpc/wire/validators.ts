import type { Validator as WireValidator, ValidatorSchema } from "../../gen/quorate/v1/validator_pb.js";
import { checkQualifiedName, OWN_CONDITION } from "../../model/names.js";
import { invalid } from "../../model/refusal.js";
import { requireSoundPolicy } from "../../quota/validity/policy.js";
import {
  WELL_FORMED,
  type Judge,
  type Validator,
  type ValidatorSpec,
} from "../../quota/validity/validators.js";
import { check, parseNotNegative, parseScope, required, type Wire } from "./fields.js";

export function parseValidatorName(field: string, name: string): string {
  check(field, checkQualifiedName(required(field, name)));
  if (name === WELL_FORMED) throw invalid(field, `"${WELL_FORMED}" is built in; choose another name`);
  return name;
}

export function parseValidator(field: string, validator: WireValidator): ValidatorSpec {
  const spec = {
    scope: parseScope(`${field}.cluster`, validator.cluster),
    name: parseValidatorName(`${field}.name`, validator.name),
    revision: parseNotNegative(`${field}.revision`, validator.revision),
    judge: parseJudge(field, validator),
    mayRevoke: validator.mayRevoke,
    fleetQuotas: validator.fleetQuotas || undefined,
  };
  if (spec.fleetQuotas && spec.scope !== "*")
    throw invalid(`${field}.fleet_quotas`, 'is only for a validator whose cluster is "*"');
  if (spec.mayRevoke && spec.judge.kind === "fromCondition") {
    throw invalid(
      `${field}.may_revoke`,
      "is not for from_condition, or an edit of the status could lift a limit",
    );
  }
  return spec;
}

function parseJudge(field: string, { kind }: WireValidator): Judge {
  switch (kind.case) {
    case "policy": {
      const { deniedLabelKeys, allowedResources } = kind.value;
      const rules = kind.value.rules.map(({ expression, message }) => ({ expression, message }));
      const policy = { deniedLabelKeys, allowedResources, rules };
      requireSoundPolicy(policy, `${field}.policy`);
      return { kind: "policy", policy };
    }
    case "reporting":
      return { kind: "reporting" };
    case "fromCondition": {
      const { type } = kind.value;
      const place = `${field}.from_condition.type`;
      check(place, checkQualifiedName(required(place, type)));
      if (type === OWN_CONDITION)
        throw invalid(place, "that is the service's own report; name an autoscaler's");
      return { kind: "fromCondition", type };
    }
    case undefined:
      throw invalid(field, "needs one of policy, reporting and from_condition");
  }
}

export function showValidator({ scope, judge, ...rest }: Validator): Wire<typeof ValidatorSchema> {
  const shown = { ...rest, cluster: scope };
  switch (judge.kind) {
    case "policy": {
      const { deniedLabelKeys, allowedResources, rules } = judge.policy;
      const value = {
        deniedLabelKeys: [...deniedLabelKeys],
        allowedResources: [...allowedResources],
        rules: [...rules],
      };
      return { ...shown, kind: { case: "policy", value } };
    }
    case "reporting":
      return { ...shown, kind: { case: "reporting", value: {} } };
    case "fromCondition":
      return { ...shown, kind: { case: "fromCondition", value: { type: judge.type } } };
  }
}
