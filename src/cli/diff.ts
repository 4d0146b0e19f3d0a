// What applying some files would do to the quotas that the service has.
import { create } from "@bufbuild/protobuf";
import {
  DiffQuotaResponseSchema,
  Validity,
  type ClusterUsages,
  type DiffQuotaResponse,
  type Quorate,
} from "../../clients/typescript/index.js";
import { formatPlace } from "../files/file-error.js";
import { editBetween, specLines } from "../phrases/specs.js";
import type { ObservedQuota } from "../quota/observed.js";
import { showSpec } from "../rpc/wire/quotas.js";
import { answer, jsonOf } from "./output/data.js";
import { partTable, shareTable } from "./output/quotas.js";
import { table } from "./output/table.js";
import { USAGE_HEADINGS, usageRows } from "./output/tables.js";
import { indented, remark, section, styled, type Line } from "./output/terminal.js";
import { counted, quotaNamed } from "../phrases/words.js";
import { homeOf, judgeHere, readQuotas, verdictLines, type Found } from "./quota-files.js";
import { exitWithNo, withClient, type ClientFlags } from "./session.js";

export interface DiffFlags extends ClientFlags {
  readonly filename: readonly string[];
}

type Compared = Found & { readonly cluster: string; readonly response: DiffQuotaResponse };

export async function diff(flags: DiffFlags): Promise<void> {
  const found = await readQuotas(flags.filename);
  const compared: Compared[] = [];
  await withClient(flags, async (client, aimed) => {
    for (const each of found) {
      const cluster = homeOf(each.quota, aimed.cluster);
      compared.push({ ...each, cluster, response: await compare(client, each.quota, cluster) });
    }
  });

  const changed = compared.filter(({ response }) => response.changed);
  if (changed.length > 0) exitWithNo();
  else if (flags.output === "table") await remark(`No difference in ${counted(found.length, "quota")}.`);

  const quotas = compared.map(({ quota: { kind, name }, response, ...place }) => ({
    ...{ kind, name, ...place },
    ...(jsonOf(DiffQuotaResponseSchema, response) as object),
  }));
  await answer(flags.output, { quotas }, () => changed.flatMap((each) => ["", ...linesOf(each)]).slice(1));
}

async function compare(client: Quorate, quota: ObservedQuota, cluster: string): Promise<DiffQuotaResponse> {
  const response = await client.diffQuota({ cluster, name: quota.name, spec: showSpec(quota.spec) });
  if (quota.spec.flaws.length === 0) return response;
  // The API cannot carry a misspelt key, so the service has judged another spec.
  const { current, cursor } = response;
  return create(DiffQuotaResponseSchema, { changed: true, proposed: judgeHere(quota, []), current, cursor });
}

function linesOf({ quota, cluster, response, ...place }: Compared): Line[] {
  const { current, proposed, warnings, usage } = response;
  const currency = [usage, current?.usage].find((each) => each?.currency)?.currency;
  if (!proposed) return [];
  const heading = `${formatPlace(place)}: ${quotaNamed(quota.name, cluster)} ${current ? "differs" : "is new"}`;
  const stored = current?.latest?.spec;
  const before = stored && !stored.redacted ? specLines(stored, cluster, currency) : [];
  const unaffected = current?.enforced
    ? `Generation ${current.enforced.number} would stay enforced.`
    : "It would limit nothing.";
  return [
    styled("bold", heading),
    ...indented([
      ...(stored?.redacted ? ["You may not see all of its present spec, so that is not compared."] : []),
      ...editLines(before, specLines(proposed.spec, cluster, currency)),
      ...verdictLines("It ", proposed, warnings),
      ...(proposed.validity === Validity.INVALID ? [unaffected] : effectLines(response, currency)),
    ]),
  ];
}

function editLines(before: readonly string[], after: readonly string[]): Line[] {
  const { removed, added } = editBetween(before, after);
  return [
    ...removed.map((line) => styled("red", `- ${line}`)),
    ...added.map((line) => styled("green", `+ ${line}`)),
  ];
}

function effectLines(
  { current, usage, entering, leaving, over, partial }: DiffQuotaResponse,
  currency: string | undefined,
): Line[] {
  if (!usage) return [];
  const resources = Object.keys(usage.limits).sort();
  const clusters = (heading: string, list: ClusterUsages | undefined, of = resources) =>
    list?.count ? section(heading, partTable(list.clusters, of, currency, list.count)) : [];
  return [
    ...(partial ? ["Only the clusters that you may read are counted here."] : []),
    ...clusters("Clusters that would enter", entering),
    ...clusters("Clusters that would leave", leaving, Object.keys(current?.usage?.limits ?? {}).sort()),
    ...(resources.length > 0 ? section("Usage would be", table(USAGE_HEADINGS, usageRows(usage))) : []),
    ...(usage.shares.length > 0 ? section("Shares would be", shareTable(usage)) : []),
    ...clusters("Clusters that would be over together", over, Object.keys(usage.overage).sort()),
  ];
}
