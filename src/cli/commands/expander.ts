import type { Command } from "commander";
import { flag } from "../flags.js";
import { asPlugIn, type PlugInFlags } from "../plug-ins/flags.js";

const EXAMPLES = `
  quorate expander --tls-cert tls.crt --tls-key tls.key            Record what would be vetoed
  quorate expander --tls-cert tls.crt --tls-key tls.key --enforce  Veto it`;

interface Flags extends PlugInFlags {
  readonly allowPartial?: boolean;
}

export function addExpander(program: Command): void {
  const command = program
    .command("expander")
    .description("Tell Cluster Autoscaler which scale-ups fit, as its gRPC expander")
    .addOption(
      flag("--allow-partial", "keep options with room for one node; needs --capacity-quotas-enabled"),
    );
  asPlugIn(command, "127.0.0.1:7423", EXAMPLES).action(run);
}

async function run(flags: Flags): Promise<void> {
  if (flags.tlsCert === undefined)
    throw new Error("Cluster Autoscaler calls an expander only over TLS; give --tls-cert and --tls-key");
  // Loaded only now, so that other commands start quickly.
  const { runPlugIn } = await import("../plug-ins/run.js");
  const { startExpander } = await import("../../adapters/cluster-autoscaler/expander.js");
  await runPlugIn(flags, {
    ifExposed: "anyone who can connect could probe the quotas and leave denials; pass --insecure to allow it",
    start: (gate, port) => startExpander(gate, { ...port, allowPartial: flags.allowPartial ?? false }),
  });
}
