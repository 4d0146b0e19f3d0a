import { create } from "@bufbuild/protobuf";
import { GenerationSchema, Validity, type Generation } from "../../clients/typescript/index.js";
import { covers } from "../model/scope.js";
import type { ObservedQuota } from "../quota/observed.js";
import { isTrimQuota } from "../quota/reservations/trims.js";
import { FILE_OWNER, type Validator } from "../quota/validity/validators.js";
import { combine, judgeUnstored } from "../quota/validity/verdicts.js";
import { warningsInAnyCluster } from "../quota/validity/warnings.js";
import { parseClusterName } from "../rpc/wire/fields.js";
import { showGeneration, showSpec } from "../rpc/wire/quotas.js";
import { FileError, formatPlace } from "../files/file-error.js";
import { readObjects } from "../sources/manifests/objects.js";
import { qualified } from "./flags/cluster-names.js";
import { readInputs } from "./flags/input.js";
import { answer, jsonOf } from "./output/data.js";
import { styled, type Line } from "./output/terminal.js";
import { clusterGiven, exitWithNo, withClient, type ClientFlags } from "./session.js";
import { readValidators } from "../server/validators-file.js";

export interface ValidateFlags extends ClientFlags {
  readonly filename: readonly string[];
  readonly validators?: string;
}

interface Found {
  readonly quota: ObservedQuota;
  readonly file: string;
  readonly line: number;
}

type Judged = Found & { readonly generation: Generation; readonly warnings: readonly string[] };

export async function validate(flags: ValidateFlags): Promise<void> {
  const found = await readQuotas(flags.filename);
  const judged =
    flags.validators === undefined
      ? await byService(found, flags)
      : await byFile(found, flags.validators, flags);
  if (judged.some(({ generation }) => generation.validity === Validity.INVALID)) exitWithNo();

  const quotas = judged.map(({ quota, file, line, generation, warnings }) => {
    return {
      name: quota.name,
      file,
      line,
      generation: jsonOf(GenerationSchema, generation),
      warnings: [...warnings],
    };
  });
  await answer(flags.output, { quotas }, () => judged.flatMap(linesOf));
}

async function readQuotas(paths: readonly string[]): Promise<Found[]> {
  const found = (await readInputs(paths))
    .flatMap(({ bytes, file }) => readObjects(bytes, file))
    .flatMap(({ object, ...place }) =>
      object.kind === "CapacityQuota" && !isTrimQuota(object) ? [{ quota: object, ...place }] : [],
    );
  // A check that looked at nothing must not pass.
  if (found.length === 0)
    throw new FileError({ file: paths.join(", ").replace(/^-$/, "<stdin>") }, "has no CapacityQuota");
  return found;
}

async function byFile(found: readonly Found[], path: string, flags: ValidateFlags): Promise<Judged[]> {
  const cluster = qualified(clusterGiven(flags), flags.namespace);
  if (cluster === undefined)
    throw new Error("with no service to look it up in, --cluster needs the full name, or -n");
  const validators = (await readInputs([path]))
    .flatMap(({ bytes, file }) => readValidators(bytes, file))
    .map(({ spec }) => ({ ...spec, owner: FILE_OWNER }))
    .filter(({ scope }) => covers(scope, parseClusterName(cluster)));
  return found.map((each) => judgeHere(each, validators));
}

async function byService(found: readonly Found[], flags: ValidateFlags): Promise<Judged[]> {
  const judged: Judged[] = [];
  await withClient(flags, async (client) => {
    for (const each of found) {
      const { name, spec } = each.quota;
      // The API cannot carry a misspelt key, and without it the service would judge another quota.
      const request = { name, subject: { case: "spec", value: showSpec(spec) } } as const;
      const { generation, warnings = [] } = spec.flaws.length > 0 ? {} : await client.validateQuota(request);
      judged.push(generation ? { ...each, generation, warnings } : judgeHere(each, []));
    }
  });
  return judged;
}

function judgeHere(found: Found, validators: readonly Validator[]): Judged {
  const generation = judgeUnstored(found.quota.name, found.quota.spec, validators, Date.now());
  const warnings = combine(generation.verdicts) === "invalid" ? [] : warningsInAnyCluster(found.quota.spec);
  return { ...found, generation: create(GenerationSchema, showGeneration(generation)), warnings };
}

/** Each starts with FILE:LINE, which editors and CI systems link to. */
function linesOf({ quota, generation, warnings, ...place }: Judged): Line[] {
  const subject = `${formatPlace(place)}: quota "${quota.name}" `;
  return [
    ...verdictLines(subject, generation),
    ...warnings.map((warning) => [subject, styled("yellow", "has a warning"), `: ${warning}`]),
  ];
}

function verdictLines(subject: string, generation: Generation): Line[] {
  const verdicts = generation.verdicts.filter(({ validity }) => validity === generation.validity);
  if (generation.validity === Validity.VALID) return [[subject, styled("green", "is valid")]];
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
  ];
}
