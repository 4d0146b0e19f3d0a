import { InvalidArgumentError, type Command } from "commander";
import { type Denial, type Quorate, type Quota } from "../../../clients/typescript/index.js";
import { HOUR } from "../../model/limits.js";
import { isDnsLabel, isDnsSubdomain } from "../../model/names.js";
import { aboutCluster } from "../why/cluster-diagnosis.js";
import {
  aboutBlockedReplacements,
  aboutFullQuota,
  aboutVerdicts,
  denialLine,
  shortOf,
  type Finding,
} from "../why/diagnosis.js";
import { flag } from "../flags/parsers.js";
import { loadHolders } from "../why/holders.js";
import { answer } from "../output/data.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { atMost, counted, sinceMs } from "../output/words.js";
import { aboutPod, whyNotWaiting } from "../why/pod-diagnosis.js";
import { isRead } from "../reach.js";
import type { PodName } from "../why/read-pod.js";
import { all, asClient, exitWithNo, withClient, type Aimed, type ClientFlags } from "../session.js";

/** As many as fit on a screen. `-o json` has them all. */
const MOST_FINDINGS = 5;
const MOST_DENIALS = 3;

const EXAMPLES = `
  quorate why                    The cause and the cure; exits with 1 if something is in the way
  quorate why -o json            The same, for a program
  quorate why --pod shop/web-0   The quotas that stand between this pod and a node`;

interface WhyFlags extends ClientFlags {
  readonly pod?: PodName;
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function define(command: Command): void {
  command
    .addOption(flag("--pod <namespace/name>", "say only what keeps this pod from a node").argParser(parsePod))
    .addOption(flag("--kubeconfig <file>", "to read the pod with (default: $KUBECONFIG, or ~/.kube/config)"))
    .addOption(flag("--context <name>", "the context in it (default: the current one)"));
  asClient(command, EXAMPLES).action((flags: WhyFlags) =>
    flags.pod ? whyPod(flags.pod, flags) : withClient(flags, why),
  );
}

function parsePod(text: string): PodName {
  const [namespace = "", name = "", ...more] = text.split("/");
  if (isDnsLabel(namespace) && isDnsSubdomain(name) && more.length === 0) return { namespace, name };
  throw new InvalidArgumentError("Use NAMESPACE/NAME, like shop/web-0.");
}

async function why(client: Quorate, flags: Aimed): Promise<void> {
  const { ofCluster, quotas, validators, denials } = await survey(client);
  const short = quotas
    .map((quota) => ({ quota, resources: shortOf(quota, denials) }))
    .filter(({ resources }) => resources.length > 0);
  // Those that somebody has run into come first.
  short.sort((a, b) => Number(isRunInto(b.quota, denials)) - Number(isRunInto(a.quota, denials)));
  const holdersOf = short.length > 0 ? await loadHolders(client) : undefined;
  const findings = [
    ...ofCluster,
    ...aboutBlockedReplacements(quotas, denials),
    ...(holdersOf
      ? short.map(({ quota, resources }) => aboutFullQuota(quota, resources, holdersOf(quota), flags))
      : []),
    ...quotas.flatMap((quota) => aboutVerdicts(quota, validators, flags)),
  ];
  await report(flags, findings.length > 0 ? [] : allClear(flags.cluster, quotas), findings, denials);
}

async function whyPod(name: PodName, flags: WhyFlags): Promise<void> {
  // The Kubernetes client takes a second to load.
  const { readPod } = await import("../why/read-pod.js");
  const pod = await readPod(name, flags);
  const settled = whyNotWaiting(pod);
  if (settled !== undefined) return report(flags, [settled], [], [], settled);

  await withClient(flags, async (client, aimed) => {
    const { ofCluster, quotas, validators, denials } = await survey(client);
    const { summary, findings, inTheWay } = await aboutPod(
      pod,
      { quotas, validators, denials, isClusterSound: ofCluster.length === 0 },
      () => loadHolders(client),
      aimed,
    );
    const related = denials.filter((denial) => inTheWay.some((quota) => isRunInto(quota, [denial])));
    await report(flags, summary, [...ofCluster, ...findings], related, summary.join(" "));
  });
}

async function survey(client: Quorate) {
  const { cluster } = await client.getCluster({});
  const quotas = cluster && isRead(cluster) ? await all(client.listQuotas()) : [];
  const validators = await all(client.listValidators());
  const denials = (await all(client.listDenials()))
    .filter(({ time }) => sinceMs(time) < HOUR)
    .sort((a, b) => sinceMs(a.time) - sinceMs(b.time));
  return { ofCluster: cluster ? aboutCluster(cluster) : [], quotas, validators, denials };
}

/** `opening` comes first for people, and programs get `summary` in its place. */
async function report(
  { output }: ClientFlags,
  opening: readonly Line[],
  findings: readonly Finding[],
  denials: readonly Denial[],
  summary?: string,
): Promise<void> {
  if (findings.length > 0) exitWithNo();
  const latest = denials.map(denialLine);
  const data = {
    ...(summary !== undefined && { summary }),
    findings: findings.map((each) => ({ ...each, details: [...each.details], cures: [...each.cures] })),
    denials: latest,
  };
  await answer(output, data, () => [
    ...opening,
    ...(opening.length > 0 && findings.length > 0 ? [""] : []),
    ...findingLines(findings),
    ...(latest.length > 0
      ? ["", styled("bold", "Latest denials:"), ...indented(atMost(MOST_DENIALS, latest, "more denial"))]
      : []),
  ]);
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
      ...indented([...details, ...cures.map((remedy) => styled("green", `→ ${remedy}`))]),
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
