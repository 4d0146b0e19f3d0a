import { InvalidArgumentError, type Command } from "commander";
import type { Enforcement, Quorate } from "../../../clients/typescript/index.js";
import { isDnsLabel, isDnsSubdomain } from "../../model/names.js";
import { clusterContextFlag } from "../flags/kubeconfig.js";
import { flag } from "../flags/parsers.js";
import { styled, type Line } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { allFlag } from "../reach.js";
import { asClient, withClient, type Aimed, type ClientFlags } from "../session.js";
import type { PodName } from "../why/read-pod.js";
import { printReport } from "../why/report.js";

const EXAMPLES = `
  quorate why                    The cause and the remedy; exits with 1 if something is in the way
  quorate why -A                 The same for every cluster, worst first
  quorate why -o json            The same, for a program
  quorate why --pod shop/web-0   The quotas that stand between this pod and a node`;

interface WhyFlags extends ClientFlags {
  readonly allNamespaces?: boolean;
  readonly pod?: PodName;
  readonly clusterContext?: string;
}

export function define(command: Command): void {
  command
    .addOption(allFlag().conflicts("pod"))
    .addOption(flag("--pod <namespace/name>", "say only what keeps this pod from a node").argParser(parsePod))
    .addOption(clusterContextFlag());
  asClient(command, EXAMPLES).action((flags: WhyFlags) =>
    flags.pod
      ? whyPod(flags.pod, flags)
      : withClient(flags.allNamespaces ? { ...flags, cluster: "" } : flags, why),
  );
}

function parsePod(text: string): PodName {
  const [namespace = "", name = "", ...more] = text.split("/");
  if (isDnsLabel(namespace) && isDnsSubdomain(name) && more.length === 0) return { namespace, name };
  throw new InvalidArgumentError("Use NAMESPACE/NAME, like shop/web-0.");
}

async function why(client: Quorate, flags: Aimed): Promise<void> {
  const explanation = await client.explain({});
  const opening = explanation.findings.length > 0 ? [] : allClear(explanation.clusters);
  await printReport({ ...explanation, opening }, flags);
}

async function whyPod(name: PodName, flags: WhyFlags): Promise<void> {
  // The Kubernetes client and the rules take a second to load.
  const { readPod } = await import("../why/read-pod.js");
  const { aboutPod, whyNotWaiting } = await import("../why/pod.js");
  const pod = await readPod(name, { ...flags, context: flags.clusterContext ?? flags.context });
  const settled = whyNotWaiting(pod);
  if (settled !== undefined) return printReport({ opening: [settled], summary: settled }, flags);
  await withClient(flags, async (client, aimed) =>
    printReport(await aboutPod(pod, client, aimed.cluster), aimed),
  );
}

function allClear(clusters: readonly Enforcement[]): Line[] {
  const quotas = clusters.reduce((sum, { quotaCount }) => sum + quotaCount, 0);
  const state = quotas > 0 ? `${counted(quotas, "quota")}, all valid and none full` : "no quotas";
  const [only] = clusters.length === 1 ? clusters : [];
  const standing = only
    ? `Cluster "${only.cluster}" is current and has ${state}`
    : `${clusters.length} clusters are current and have ${state}`;
  return [
    styled("green", `Nothing is in the way. ${standing}.`),
    `If ${only ? "it" : "one"} is not growing, look at the autoscaler's own limits and at the cloud's.`,
  ];
}
