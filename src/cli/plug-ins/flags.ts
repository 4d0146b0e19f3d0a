// The flags that both of Cluster Autoscaler's plug-ins take.
import { InvalidArgumentError, type Command, type Option } from "commander";
import type { Mode } from "../../adapters/cluster-autoscaler/gate.js";
import type { CertificateFlags } from "../../files/certificate.js";
import { LIMITS, MINUTE } from "../../model/limits.js";
import type { Address } from "../../runtime/listener.js";
import { LOCAL } from "../../model/scope.js";
import { addressFlag, durationUpTo, flag, logLevelFlag } from "../flags/parsers.js";
import { certificateFlag, keyFlag, serviceFlags, type TrustFlags } from "../flags/tls.js";

export interface PlugInFlags extends Mode, CertificateFlags, TrustFlags {
  readonly listen: Address;
  readonly insecure?: boolean;
  readonly server: readonly string[];
  readonly cluster: string;
  readonly logLevel: string;
}

export function asPlugIn(command: Command, listen: string, examples: string): Command {
  const options = [
    addressFlag("--listen <host:port>", "where the autoscaler calls", listen),
    certificateFlag(),
    keyFlag(),
    flag("--insecure", "serve beyond loopback without checking who calls"),
    flag("--enforce", "stop what does not fit; without it, only record what would be stopped").default(false),
    flag("--when-unavailable <action>", "what becomes of a scale-up when the service cannot decide")
      .choices(["allow", "deny"])
      .default("allow"),
    ...serviceFlags(),
    flag("--cluster <name>", "the autoscaler's cluster: local or INVENTORY/NAME")
      .argParser(parseFullName)
      .default(LOCAL),
    flag("--autoscaler <name>", "the name on its reservations and denials").default("cluster-autoscaler"),
    logLevelFlag(),
  ];
  for (const option of options) command.addOption(option);
  return command.addHelpText("after", `\nExamples:${examples}`);
}

/** A plug-in must start while the service is away, so it cannot have a bare name looked up. */
function parseFullName(text: string): string {
  if (text === LOCAL || /^[^/*]+\/[^/*]+$/.test(text)) return text;
  throw new InvalidArgumentError("Use local, or a full name like eu/prod.");
}

export function ttlFlag(): Option {
  return flag("--ttl <duration>", "how long room is held for nodes; more than --max-node-provision-time")
    .argParser(durationUpTo(LIMITS.ttl))
    .default(20 * MINUTE, "20m");
}

/** The service would refuse every reservation with a longer one. */
