// Prints what Explain answers.
import {
  EnforcementSchema,
  FindingSchema,
  Mode,
  type Denial,
  type Enforcement,
  type Finding,
  type Remedy,
} from "../../../clients/typescript/index.js";
import { HOURLY_COST } from "../../model/names.js";
import { NODES } from "../../model/resources.js";
import { LOCAL } from "../../model/scope.js";
import { unitOf } from "../../model/wording.js";
import { describeHolder } from "../../phrases/holders.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { answer, jsonOf } from "../output/data.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { amount, asked, asker, atMost, causesOf, distance, hourly, shellWord } from "../../phrases/words.js";
import { exitWithNo, suggest, type ClientFlags } from "../session.js";

/** As many as fit on a screen. `-o json` has the rest. */
const MOST_FINDINGS = 5;
const MOST_HOLDERS = 5;
const MOST_DENIALS = 3;
const MOST_CLUSTERS = 10;

export interface Report {
  /** The first lines, for people. */
  readonly opening: readonly Line[];
  /** What programs get in their place. */
  readonly summary?: string;
  readonly findings?: readonly Finding[];
  /** With those that the service left off. */
  readonly findingCount?: number;
  readonly denials?: readonly Denial[];
  readonly clusters?: readonly Enforcement[];
}

export async function printReport(report: Report, flags: ClientFlags): Promise<void> {
  const {
    opening,
    summary,
    findings = [],
    findingCount = findings.length,
    denials = [],
    clusters = [],
  } = report;
  if (findings.length > 0) exitWithNo();
  const inCluster = (cluster: string) =>
    isOfAll(flags.cluster ?? LOCAL) && !isOfAll(cluster) ? `${cluster}: ` : "";
  const latest = denials.map((denial) => inCluster(denial.cluster) + denialLine(denial));
  const data = {
    ...(summary !== undefined && { summary }),
    findings: findings.map((finding) => ({
      ...(jsonOf(FindingSchema, finding) as object),
      details: detailLines(finding),
      cures: remedyLines(finding, flags),
    })),
    findingCount,
    denials: latest,
    clusters: clusters.map((each) => jsonOf(EnforcementSchema, each)),
  };

  const headline = ({ cluster, cause }: Finding) => inCluster(cluster) + cause;
  const whole = findings
    .slice(0, MOST_FINDINGS)
    .map((finding) => [
      styled("bold", headline(finding)),
      ...indented(detailLines(finding)),
      ...indented(remedyLines(finding, flags).map((line) => styled("green", `→ ${line}`))),
    ]);
  const causes = findings.slice(MOST_FINDINGS).map(headline);
  const paragraphs = [
    opening,
    ...whole,
    titled("Also:", atMost(5, causes, "more cause", findingCount - whole.length)),
    titled("Latest denials:", atMost(MOST_DENIALS, latest, "more denial")),
    atMost(MOST_CLUSTERS, clusters.flatMap(clusterLine), "more cluster"),
  ].filter((lines) => lines.length > 0);
  await answer(flags.output, data, () =>
    paragraphs.flatMap((lines, at) => (at > 0 ? ["", ...lines] : lines)),
  );
}

function isOfAll(cluster: string): boolean {
  return cluster === "" || cluster === FLEET;
}

function titled(title: string, lines: readonly string[]): Line[] {
  return lines.length > 0 ? [styled("bold", title), ...indented(lines)] : [];
}

function detailLines(finding: Finding): string[] {
  const resources = finding.limits.map(({ resource }) => resource);
  return [...finding.details, ...holderLines(finding, resources, MOST_HOLDERS)];
}

/** Each ends with its amounts of these resources, and its cost if there are prices. */
export function holderLines(
  { holders, holderCount, currency }: Finding,
  resources: readonly string[],
  most: number,
): string[] {
  const lines = holders.map((holder) => {
    const taken = resources
      // Every holder but the others says how many nodes it has.
      .filter((resource) => resource !== NODES || holder.kind.case === "others")
      .filter((resource) => resource !== HOURLY_COST || !holder.cost)
      .map((resource) => `${amount(resource, holder.amounts[resource], currency)} ${unitOf(resource)}`);
    const notes = [
      ...taken,
      ...(holder.cost ? [hourly(holder.cost)] : []),
      ...(holder.share ? [`share "${holder.share}"`] : []),
    ].join(", ");
    return `${holder.cluster && `${holder.cluster}: `}${describeHolder(holder)}${notes && ` (${notes})`}`;
  });
  return atMost(most, lines, "more holder", holderCount);
}

function remedyLines({ remedies }: Finding, flags: ClientFlags): string[] {
  return remedies.map((remedy, at) => {
    const { description, command } = remedy;
    const advice = at > 0 ? `Or ${description.charAt(0).toLowerCase()}${description.slice(1)}` : description;
    return command.length > 0 ? `${advice}: ${commandLine(remedy, flags)}` : advice;
  });
}

/** A command of ours names its cluster already, and is sent to the server that answered. */
function commandLine({ command }: Remedy, flags: ClientFlags): string {
  const [program, ...words] = command;
  return program === "quorate"
    ? suggest({ ...flags, cluster: LOCAL }, ...words)
    : command.map(shellWord).join(" ");
}

function denialLine(denial: Denial): string {
  const asks = denial.asks.slice(0, 3).map(asked).join(", ") + (denial.asks.length > 3 ? ", …" : "");
  const how = denial.dryRun ? " in a dry run" : "";
  return `${distance(denial.time)} ago, ${asker(denial)} asked${how} for ${asks}: ${causesOf(denial).slice(0, 3).join("; ")}`;
}

function clusterLine(enforcement: Enforcement): string[] {
  const { cluster, cost } = enforcement;
  const costs = cost ? [`The nodes of "${cluster}" cost ${hourly(cost)}.`] : [];
  const sentences = [...enforcementLine(enforcement), ...costs];
  return sentences.length > 0 ? [sentences.join(" ")] : [];
}

/** Nothing for a service that is used through its API alone. */
function enforcementLine({ cluster, mode, webhooks, plugIns }: Enforcement): string[] {
  const heard = [
    ...webhooks.map(({ name, time }) => `the ${name} webhook ${distance(time)} ago`),
    ...plugIns.map(
      (each) =>
        `the ${each.name} (${each.mode === Mode.ENFORCED ? "enforcing" : "in shadow mode"}) ${distance(each.time)} ago`,
    ),
  ];
  if (mode === Mode.OFF && heard.length === 0) return [];
  const standing =
    mode === Mode.OFF ? "has no webhooks" : mode === Mode.SHADOW ? "is in shadow mode" : "is enforced";
  const calls =
    heard.length > 0 ? `Last heard from: ${heard.join(", ")}.` : "No webhook or plug-in has been heard from.";
  return [`Cluster "${cluster}" ${standing}. ${calls}`];
}
