import type { Command } from "commander";
import { MIB } from "../../model/limits.js";
import { flag, parseAddress, parseBytes, parseCount } from "../flags.js";
import type { Settings } from "./settings.js";

const EXAMPLES = `
Examples:
  quorate serve                                        The example fleet, from memory
  quorate serve --manifests dump/ --validators v.yaml  Files, followed as they change
  quorate serve --kubeconfig ~/.kube/config            A real cluster`;

export function addServe(program: Command): void {
  const address = (flags: string, description: string, text: string) =>
    flag(flags, description).argParser(parseAddress).default(parseAddress(text), text);

  program
    .command("serve")
    .description("Run the service")
    .addOption(address("--grpc-listen <host:port>", "gRPC, with health and reflection", "127.0.0.1:7420"))
    .addOption(
      address("--http-listen <host:port>", "Connect, gRPC-Web, /healthz and /readyz", "127.0.0.1:7421"),
    )
    .addOption(flag("--insecure", "serve beyond loopback, where anyone who can connect is an administrator"))
    .addOption(
      flag("--manifests <path>", "read objects from a file or folder, and follow it").conflicts([
        "kubeconfig",
        "context",
      ]),
    )
    .addOption(flag("--kubeconfig <file>", "watch this cluster; in a pod, the default is the pod's own"))
    .addOption(flag("--context <name>", "the kubeconfig's context"))
    .addOption(flag("--validators <file>", "validators that exist from the start, as a YAML list"))
    .addOption(
      flag("--max-surge <count>", "nodes of a quota that may lend their share to replacements")
        .argParser(parseCount)
        .default(0),
    )
    .addOption(
      flag("--history-size <size>", "how much history to keep for feed readers to resume from")
        .argParser(parseBytes)
        .default(256 * MIB, "256Mi"),
    )
    .addOption(
      flag("--log-level <level>", "the least that is logged")
        .choices(["info", "warn", "error"])
        .default("info"),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (settings: Settings) => {
      // Loaded only now, so that other commands start quickly.
      const { serve } = await import("./serve.js");
      await serve(settings);
    });
}
