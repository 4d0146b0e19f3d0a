// The flags that both of Cluster Autoscaler's plug-ins take.
import { InvalidArgumentError, type Command, type Option } from "commander";
import { DEFAULT_ADDRESS } from "../../../clients/typescript/index.js";
import type { Mode } from "../../adapters/cluster-autoscaler/gate.js";
import type { CertificateFlags } from "../../files/certificate.js";
import { LIMITS, MINUTE } from "../../model/limits.js";
import type { Address } from "../../runtime/listener.js";
import { LOCAL } from "../../model/scope.js";
import { flag, parseAddress, parseDuration, parseServers } from "../flags/parsers.js";
import { caFlag, certificateFlag, keyFlag, tlsFlag, tokenFlag, type TrustFlags } from "../flags/tls.js";

export interface PlugInFlags extends Mode, CertificateFlags, TrustFlags {
  readonly listen: Address;
  readonly insecure?: boolean;
  readonly server: readonly string[];
  readonly cluster: string;
  readonly logLevel: string;
}

export function asPlugIn(command: Command, listen: string, examples: string): Command {
  const options = [
    flag("--listen <host:port>", "where the autoscaler calls")
      .argParser(parseAddress)
      .default(parseAddress(listen), listen),
    certificateFlag(),
    keyFlag(),
    flag("--insecure", "serve beyond loopback without checking who calls"),
    flag("--enforce", "stop what does not fit; without it, only record what would be stopped").default(false),
    flag("--when-unavailable <action>", "what becomes of a scale-up when the service cannot decide")
      .choices(["allow", "deny"])
      .default("allow"),
    flag("--server <host:port>", "the service's gRPC address, or its replicas' with commas between")
      .argParser(parseServers)
      .default([DEFAULT_ADDRESS], DEFAULT_ADDRESS),
    caFlag(),
    tlsFlag(),
    tokenFlag(),
    flag("--cluster <name>", "the autoscaler's cluster: local or INVENTORY/NAME")
      .argParser(parseFullName)
      .default(LOCAL),
    flag("--autoscaler <name>", "the name on its reservations and denials").default("cluster-autoscaler"),
    flag("--log-level <level>", "the least that is logged")
      .choices(["info", "warn", "error"])
      .default("info"),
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
    .argParser(parseTtl)
    .default(20 * MINUTE, "20m");
}

/** The service would refuse every reservation with a longer one. */
function parseTtl(text: string): number {
  const ttl = parseDuration(text);
  if (ttl > LIMITS.ttl) throw new InvalidArgumentError("Use at most 24h.");
  return ttl;
}
