import type { Command } from "commander";
import {
  RegisterValidatorResponseSchema,
  UnregisterValidatorResponseSchema,
  Validity,
  type Quorate,
  type RegisterValidatorResponse,
} from "../../../clients/typescript/index.js";
import { quote } from "../../model/text.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { filenameFlag, flag } from "../flags/parsers.js";
import { answer, jsonOf } from "../output/data.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { counted, scopeOf } from "../../phrases/words.js";
import { all, asClient, exitWithNo, withClient, type ClientFlags } from "../session.js";

interface ApplyFlags extends ClientFlags {
  readonly filename: readonly string[];
  readonly dryRun?: boolean;
}

const APPLY_EXAMPLES = `
  quorate validator apply -f validators.yaml --dry-run   Exits with 1 if they would reject a quota
  quorate validator apply -f validators.yaml

The file is a list, as for "serve --validators". One that names no cluster applies to --cluster or to the
inventory of -n, and otherwise to all. With "fleetQuotas: true", one for all judges fleet quotas too.`;

const DELETE_EXAMPLES = `
  quorate validator delete old-autoscaler
  quorate validator delete karpenter --cluster 'eu/*'   When the name is registered more than once`;

export function define(group: Command): void {
  group.addHelpText(
    "after",
    "\nExamples:\n  quorate validator apply -f validators.yaml\n  quorate validator delete old-autoscaler",
  );

  const applying = group
    .command("apply")
    .description("Register validators, or replace them")
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(flag("--dry-run", "only list the quotas that they would reject"));
  asClient(applying, APPLY_EXAMPLES).action((flags: ApplyFlags) =>
    withScope(flags, (client, scope) => apply(client, scope, flags)),
  );

  const deleting = group
    .command("delete")
    .description("Remove a validator and its verdicts")
    .argument("<name>");
  asClient(deleting, DELETE_EXAMPLES).action((name: string, flags: ClientFlags) =>
    withScope(flags, (client, scope) => remove(client, name, scope, flags)),
  );
}

/** The scope is what --cluster names, else all of the inventory that -n names, else undefined. */
function withScope(
  flags: ClientFlags,
  work: (client: Quorate, scope: string | undefined) => Promise<void>,
): Promise<void> {
  const given = flags.cluster ?? (flags.namespace ? "*" : "");
  return withClient({ ...flags, cluster: given }, (client, { cluster }) =>
    work(client, cluster || undefined),
  );
}

async function apply(client: Quorate, scope: string | undefined, flags: ApplyFlags): Promise<void> {
  const [{ readInputs }, { readValidators }] = await Promise.all([
    import("../flags/input.js"),
    import("../../server/validators-file.js"),
  ]);
  const validators = (await readInputs(flags.filename)).flatMap(({ bytes, file }) =>
    readValidators(bytes, file, scope),
  );

  const registerAll = async (dryRun: boolean) => {
    const responses: RegisterValidatorResponse[] = [];
    for (const { message } of validators)
      responses.push(await client.registerValidator({ validator: message, dryRun }));
    return responses;
  };
  // Tried first in any case, so that one that is refused leaves the others unapplied too.
  const tried = await registerAll(true);
  const responses = flags.dryRun ? tried : await registerAll(false);
  if (flags.dryRun && responses.some(({ rejected }) => rejected.length > 0)) exitWithNo();

  const data = { validators: responses.map((each) => jsonOf(RegisterValidatorResponseSchema, each)) };
  await answer(flags.output, data, () =>
    responses.flatMap((each) => outcomeLines(each, flags.dryRun ?? false)),
  );
}

function outcomeLines({ validator, rejected }: RegisterValidatorResponse, dryRun: boolean): Line[] {
  const [registered, rejects] = dryRun
    ? ["would be registered", "would reject"]
    : ["is registered", "rejects"];
  const count = rejected.length > 0 ? styled("red", counted(rejected.length, "quota")) : "no quota";
  const objections = rejected.map(({ cluster, name, latest, enforced }) => {
    const verdict = [latest, enforced]
      .flatMap((generation) => generation?.verdicts ?? [])
      .find((each) => each.validator === validator?.name && each.validity === Validity.INVALID);
    return `${cluster === FLEET ? `fleet quota ${name}` : `${name} in ${cluster}`}: ${verdict?.message ?? ""}`;
  });
  const subject = `validator "${validator?.name ?? ""}" ${registered} for ${validator ? scopeOf(validator) : ""}`;
  return [
    validator?.kind.case === "reporting" ? subject : [`${subject}, and ${rejects} `, count],
    ...indented(objections),
  ];
}

async function remove(
  client: Quorate,
  name: string,
  scope: string | undefined,
  { output }: ClientFlags,
): Promise<void> {
  const found = (await all(client.listValidators({ cluster: scope ?? "" }))).filter(
    (each) => each.name === name,
  );
  const [only] = found;
  if (!only) throw new Error(`there is no validator ${quote(name)}; "quorate get validators" lists them`);
  if (found.length > 1 && scope === undefined) {
    const scopes = found.map(({ cluster }) => quote(cluster)).join(" and ");
    throw new Error(`validator ${quote(name)} is registered for ${scopes}; choose one with --cluster`);
  }
  const cluster = scope ?? only.cluster;
  const response = await client.unregisterValidator({ cluster, name });
  await answer(output, jsonOf(UnregisterValidatorResponseSchema, response), () => [
    `validator "${name}" is removed from ${cluster}`,
  ]);
}
