import type { Command } from "commander";
import { type Denial, type Quorate, type Quota } from "../../../clients/typescript/index.js";
import { HOUR } from "../../model/limits.js";
import { aboutCluster } from "../cluster-diagnosis.js";
import { aboutFullQuota, aboutVerdicts, denialLine, exhausted, type Finding } from "../diagnosis.js";
import { loadHolders } from "../holders.js";
import { answer } from "../output/data.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { atMost, counted, magnitude, sinceMs } from "../output/words.js";
import { isRead } from "../reach.js";
import { all, asClient, exitWithNo, withClient, type Aimed, type ClientFlags } from "../session.js";

/** As many as fit on a screen. `-o json` has them all. */
const MOST_FINDINGS = 5;
const MOST_DENIALS = 3;

const EXAMPLES = `
  quorate why           The cause and the cure; exits with 1 if something is in the way
  quorate why -o json   The same, for a program`;

export function addWhy(program: Command): void {
  const command = program
    .command("why")
    .description("Say why a cluster is not growing, and what to do about it");
  asClient(command, EXAMPLES).action((flags: ClientFlags) => withClient(flags, why));
}

async function why(client: Quorate, flags: Aimed): Promise<void> {
  const { cluster } = await client.getCluster({});
  const quotas = cluster && isRead(cluster) ? await all(client.listQuotas()) : [];
  const validators = await all(client.listValidators());
  const denials = (await all(client.listDenials()))
    .filter(({ time }) => sinceMs(time) < HOUR)
    .sort((a, b) => sinceMs(a.time) - sinceMs(b.time));

  const short = quotas
    .map((quota) => ({ quota, resources: shortOf(quota, denials) }))
    .filter(({ resources }) => resources.length > 0);
  // Those that somebody has run into come first.
  short.sort((a, b) => Number(isRunInto(b.quota, denials)) - Number(isRunInto(a.quota, denials)));
  const holdersOf = short.length > 0 ? await loadHolders(client) : undefined;
  const findings = [
    ...(cluster ? aboutCluster(cluster) : []),
    ...(holdersOf
      ? short.map(({ quota, resources }) => aboutFullQuota(quota, resources, holdersOf(quota), flags))
      : []),
    ...quotas.flatMap((quota) => aboutVerdicts(quota, validators, flags)),
  ];

  if (findings.length > 0) exitWithNo();
  const latest = denials.map(denialLine);
  const data = {
    findings: findings.map((each) => ({ ...each, details: [...each.details], cures: [...each.cures] })),
    denials: latest,
  };
  await answer(flags.output, data, () => [
    ...(findings.length > 0 ? findingLines(findings) : allClear(flags.cluster, quotas)),
    ...(latest.length > 0
      ? ["", styled("bold", "Latest denials:"), ...indented(atMost(MOST_DENIALS, latest, "more denial"))]
      : []),
  ]);
}

/** The resources that are used up, or of which a recent denial asked for more than there is now. */
function shortOf(quota: Quota, denials: readonly Denial[]): string[] {
  const headroom = new Map(Object.entries(quota.usage?.headroom ?? {}));
  const stillShort = denials
    .flatMap(({ shortfalls }) => shortfalls)
    .filter((each) => each.quota === quota.name && headroom.has(each.resource))
    .filter(({ resource, needed }) => magnitude(headroom.get(resource)) < magnitude(needed));
  return [...new Set([...exhausted(quota), ...stillShort.map(({ resource }) => resource)])].sort();
}

function isRunInto(quota: Quota, denials: readonly Denial[]): boolean {
  return denials.some(({ shortfalls }) => shortfalls.some((each) => each.quota === quota.name));
}

/** Past a screenful, only the causes. */
function findingLines(findings: readonly Finding[]): Line[] {
  const whole = findings
    .slice(0, MOST_FINDINGS)
    .flatMap(({ cause, details, cures }, index) => [
      ...(index > 0 ? [""] : []),
      styled("bold", cause),
      ...indented([...details, ...cures.map((cure) => styled("green", `→ ${cure}`))]),
    ]);
  const rest = findings.slice(MOST_FINDINGS).map(({ cause }) => cause);
  return rest.length > 0
    ? [...whole, "", styled("bold", "Also:"), ...indented(atMost(5, rest, "more cause"))]
    : whole;
}

function allClear(cluster: string, quotas: readonly Quota[]): Line[] {
  const state =
    quotas.length > 0 ? `has ${counted(quotas.length, "quota")}, all valid and none full` : "has no quotas";
  return [
    styled("green", `Nothing is in the way. Cluster "${cluster}" is current and ${state}.`),
    "If it is not growing, look at the autoscaler's own limits and at the cloud's.",
  ];
}
