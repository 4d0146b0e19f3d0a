import { InvalidArgumentError, type Command } from "commander";
import { flag, parseServers } from "../flags/parsers.js";
import { asPlugIn, ttlFlag, type PlugInFlags } from "../plug-ins/flags.js";
import { providerSecurity, type ProviderFlags } from "../plug-ins/provider-security.js";

const EXAMPLES = `
  quorate proxy --provider 127.0.0.1:8086            Record what would be refused
  quorate proxy --provider 127.0.0.1:8086 --enforce  Reserve before each scale-up`;

interface Flags extends PlugInFlags, ProviderFlags {
  readonly clientCa?: string;
  readonly ttl: number;
}

export function define(command: Command): void {
  command
    .addOption(
      flag("--provider <host:port>", "the provider's address").argParser(parseProvider).makeOptionMandatory(),
    )
    .addOption(flag("--provider-ca <file>", "speak TLS to the provider, and trust this authority"))
    .addOption(flag("--provider-cert <file>", "the certificate to show the provider"))
    .addOption(flag("--provider-key <file>", "that certificate's private key"))
    .addOption(flag("--client-ca <file>", "take only callers with a certificate from this authority"))
    .addOption(ttlFlag());
  asPlugIn(command, "127.0.0.1:7424", EXAMPLES).action(run);
}

async function run(flags: Flags): Promise<void> {
  const { provider, ttl, clientCa } = flags;
  if (clientCa !== undefined && flags.tlsCert === undefined)
    throw new Error("--client-ca needs --tls-cert and --tls-key");
  const settings = { provider, ttl, providerSecurity: providerSecurity(flags) };
  // Loaded only now, so that other commands start quickly.
  const { runPlugIn } = await import("../plug-ins/run.js");
  const { startProxy } = await import("../../adapters/cluster-autoscaler/proxy/proxy.js");
  await runPlugIn(flags, {
    name: "proxy",
    clientCa,
    ifExposed:
      "anyone who can connect could add and delete nodes; give --client-ca, or pass --insecure to allow it",
    start: (gate, port) => startProxy(gate, { ...port, ...settings }),
  });
}

function parseProvider(text: string): string {
  if (parseServers(text).length > 1) throw new InvalidArgumentError("Give one address.");
  return text;
}
