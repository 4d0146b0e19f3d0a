import { Option, type Command } from "commander";
import { kubeconfigFlags } from "../flags/kubeconfig.js";
import { flag, parseCount } from "../flags/parsers.js";
import type { UiFlags } from "../ui/ui.js";

const EXAMPLES = `
Examples:
  quorate ui                            The service in the current context
  quorate ui --context hub --port 7430

It serves the console on loopback until you stop it, and adds your token to each call. It passes on only reads.`;

export function define(command: Command): void {
  for (const option of kubeconfigFlags(command)) command.addOption(option);
  command
    .addOption(flag("--ca <file>", "trust this authority for the service's certificate"))
    .addOption(flag("--token-file <file>", "send the token in this file, which is read again as it rotates"))
    .addOption(
      new Option("--port <port>", "the port on loopback").argParser(parseCount).default(0, "a free one"),
    )
    .addOption(new Option("--no-open", "only print the address, and open no browser"))
    .addHelpText("after", EXAMPLES)
    .action(async (flags: UiFlags) => {
      // The Kubernetes client takes a while to load.
      const { ui } = await import("../ui/ui.js");
      await ui(flags);
    });
}
