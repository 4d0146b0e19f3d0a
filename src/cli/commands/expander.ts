import { InvalidArgumentError, type Command } from "commander";
import type { HoldSettings } from "../../adapters/cluster-autoscaler/hold/start.js";
import type { Preference } from "../../adapters/cluster-autoscaler/hold/preferences.js";
import { flag, parseList } from "../flags/parsers.js";
import { asPlugIn, ttlFlag, type PlugInFlags } from "../plug-ins/flags.js";

const EXAMPLES = `
  quorate expander --tls-cert tls.crt --tls-key tls.key                   Record what would be vetoed
  quorate expander --tls-cert tls.crt --tls-key tls.key --enforce --hold  Reserve before each scale-up`;

const PREFERENCES: readonly Preference[] = ["least-waste", "priority", "most-pods", "least-nodes", "random"];

interface Flags extends PlugInFlags, Omit<HoldSettings, "readConfigMap"> {
  readonly allowPartial?: boolean;
  readonly hold?: boolean;
  readonly kubeconfig?: string;
  readonly namespace: string;
}

export function define(command: Command): void {
  command
    .addOption(flag("--hold", "answer with one option, and reserve all that the autoscaler will add"))
    .addOption(
      flag("--prefer <expanders>", `how --hold picks, with commas between: ${PREFERENCES.join(", ")}`)
        .argParser(parsePreferences)
        .default(["least-waste"], "least-waste"),
    )
    .addOption(ttlFlag())
    .addOption(
      flag(
        "--kubeconfig <file>",
        "where --hold reads the autoscaler's ConfigMaps (default: the pod's cluster)",
      ),
    )
    .addOption(flag("--namespace <name>", "the autoscaler's --namespace").default("kube-system"))
    .addOption(
      flag("--status-config-map-name <name>", "the autoscaler's flag of that name").default(
        "cluster-autoscaler-status",
      ),
    )
    .addOption(
      flag(
        "--allow-partial",
        "without --hold, keep options with room for one node; needs --capacity-quotas-enabled",
      ),
    );
  asPlugIn(command, "127.0.0.1:7423", EXAMPLES).action(run);
}

function parsePreferences(text: string): Preference[] {
  return parseList(text).map((name) => {
    const preference = PREFERENCES.find((known) => known === name);
    if (!preference) throw new InvalidArgumentError(`Use ${PREFERENCES.join(", ")}, with commas between.`);
    return preference;
  });
}

async function run(flags: Flags): Promise<void> {
  if (flags.tlsCert === undefined)
    throw new Error("Cluster Autoscaler calls an expander only over TLS; give --tls-cert and --tls-key");
  // Loaded only now, so that other commands start quickly.
  const { runPlugIn } = await import("../plug-ins/run.js");
  const { startExpander } = await import("../../adapters/cluster-autoscaler/expander.js");
  const ending = new AbortController();
  const hold = flags.hold ? await holdSettings(flags, ending.signal) : undefined;
  await runPlugIn(flags, {
    name: "expander",
    ifExposed: "anyone who can connect could probe the quotas and leave denials; pass --insecure to allow it",
    start: (gate, port) => startExpander(gate, { ...port, allowPartial: flags.allowPartial ?? false, hold }),
  }).finally(() => ending.abort());
}

async function holdSettings(flags: Flags, signal: AbortSignal): Promise<HoldSettings> {
  if (flags.kubeconfig !== undefined || process.env.KUBERNETES_SERVICE_HOST) {
    const { configMapsIn } = await import("../plug-ins/config-maps.js");
    return { ...flags, readConfigMap: configMapsIn(flags.namespace, flags.kubeconfig, signal) };
  }
  if (flags.prefer.includes("priority"))
    throw new Error(
      "--prefer priority reads the autoscaler's ConfigMap, and this is not a pod; give --kubeconfig",
    );
  return flags;
}
