// The quotas of both kinds in the files that `-f` names.
import { create } from "@bufbuild/protobuf";
import {
  GenerationSchema,
  ValidateQuotaResponseSchema,
  Validity,
  type Generation,
  type Quorate,
  type ValidateQuotaResponse,
} from "../../clients/typescript/index.js";
import { FileError } from "../files/file-error.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import type { ObservedQuota } from "../quota/observed.js";
import { isTrimQuota } from "../quota/reservations/trims.js";
import type { Validator } from "../quota/validity/validators.js";
import { atOnce } from "../model/work.js";
import { judgeUnstored } from "../quota/validity/verdicts.js";
import { showGeneration, showSpec } from "../rpc/wire/quotas.js";
import { readObjects } from "../sources/manifests/objects.js";
import { readInputs } from "./flags/input.js";
import { styled, type Line } from "./output/terminal.js";

export interface Found {
  readonly quota: ObservedQuota;
  readonly file: string;
  readonly line: number;
}

export async function readQuotas(paths: readonly string[]): Promise<Found[]> {
  const found = (await readInputs(paths))
    .flatMap(({ bytes, file }) => readObjects(bytes, file))
    .flatMap(({ object, ...place }) =>
      object.kind === "FleetQuota" || (object.kind === "CapacityQuota" && !isTrimQuota(object))
        ? [{ quota: object, ...place }]
        : [],
    );
  // A check that looked at nothing must not pass.
  if (found.length === 0) {
    const file = paths.join(", ").replace(/^-$/, "<stdin>");
    throw new FileError({ file }, "has no CapacityQuota or FleetQuota");
  }
  return found;
}

/** The `cluster` that the API has for it. A FleetQuota is in none, whatever the flags say. */
export function homeOf({ kind }: ObservedQuota, cluster: string): string {
  return kind === "FleetQuota" ? FLEET : cluster;
}

export function judgeHere({ name, spec }: ObservedQuota, validators: readonly Validator[]): Generation {
  return create(GenerationSchema, showGeneration(atOnce(judgeUnstored(name, spec, validators, Date.now()))));
}

export async function judgeByService(
  client: Quorate,
  quota: ObservedQuota,
  cluster: string,
): Promise<ValidateQuotaResponse> {
  const { name, spec } = quota;
  // The API cannot carry a misspelt key, and without it the service would judge another quota.
  if (spec.flaws.length > 0) return create(ValidateQuotaResponseSchema, { generation: judgeHere(quota, []) });
  const subject = { case: "spec", value: showSpec(spec) } as const;
  return client.validateQuota({ cluster: homeOf(quota, cluster), name, subject });
}

/** Each goes on from `subject`, which names the quota. */
export function verdictLines(subject: string, generation: Generation, warnings: readonly string[]): Line[] {
  const warned = warnings.map((warning) => [subject, styled("yellow", "has a warning"), `: ${warning}`]);
  const verdicts = generation.verdicts.filter(({ validity }) => validity === generation.validity);
  if (generation.validity === Validity.VALID) return [[subject, styled("green", "is valid")], ...warned];
  if (generation.validity === Validity.INVALID) {
    return verdicts.map(({ validator, message }) => [
      subject,
      styled("red", `is rejected by ${validator}`),
      `: ${message}`,
    ]);
  }
  const names = verdicts.map(({ validator }) => validator).join(", ");
  return [
    [subject, styled("yellow", "is not rejected"), `, but ${names} can judge it only once it is applied`],
    ...warned,
  ];
}
