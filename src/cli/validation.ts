import { GenerationSchema, Validity, type Generation } from "../../clients/typescript/index.js";
import { formatPlace } from "../files/file-error.js";
import { covers } from "../model/scope.js";
import { FILE_OWNER } from "../quota/validity/validators.js";
import { warningsInAnyCluster } from "../quota/validity/warnings.js";
import { parseClusterName } from "../rpc/wire/fields.js";
import { readValidators } from "../server/validators-file.js";
import { qualified } from "./flags/cluster-names.js";
import { readInputs } from "./flags/input.js";
import { answer, jsonOf } from "./output/data.js";
import type { Line } from "./output/terminal.js";
import { quotaNamed } from "../phrases/words.js";
import { homeOf, judgeByService, judgeHere, readQuotas, verdictLines, type Found } from "./quota-files.js";
import { clusterGiven, exitWithNo, withClient, type ClientFlags } from "./session.js";

export interface ValidateFlags extends ClientFlags {
  readonly filename: readonly string[];
  readonly validators?: string;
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
      kind: quota.kind,
      name: quota.name,
      file,
      line,
      generation: jsonOf(GenerationSchema, generation),
      warnings: [...warnings],
    };
  });
  await answer(flags.output, { quotas }, () => judged.flatMap(linesOf));
}

async function byFile(found: readonly Found[], path: string, flags: ValidateFlags): Promise<Judged[]> {
  const cluster = qualified(clusterGiven(flags), flags.namespace);
  if (cluster === undefined)
    throw new Error("with no service to look it up in, --cluster needs the full name, or -n");
  const validators = (await readInputs([path]))
    .flatMap(({ bytes, file }) => readValidators(bytes, file))
    .map(({ spec }) => ({ ...spec, owner: FILE_OWNER }));
  return found.map((each) => {
    const judges = validators.filter(({ scope, fleetQuotas }) =>
      each.quota.kind === "FleetQuota" ? fleetQuotas : covers(scope, parseClusterName(cluster)),
    );
    const generation = judgeHere(each.quota, judges);
    const warnings = generation.validity === Validity.INVALID ? [] : warningsInAnyCluster(each.quota.spec);
    return { ...each, generation, warnings };
  });
}

async function byService(found: readonly Found[], flags: ValidateFlags): Promise<Judged[]> {
  const judged: Judged[] = [];
  await withClient(flags, async (client, { cluster }) => {
    for (const each of found) {
      const { generation, warnings } = await judgeByService(client, each.quota, cluster);
      judged.push({ ...each, generation: generation ?? judgeHere(each.quota, []), warnings });
    }
  });
  return judged;
}

/** Each starts with FILE:LINE, which editors and CI systems link to. */
function linesOf({ quota, generation, warnings, ...place }: Judged): Line[] {
  const subject = `${formatPlace(place)}: ${quotaNamed(quota.name, homeOf(quota, ""))} `;
  return verdictLines(subject, generation, warnings);
}
