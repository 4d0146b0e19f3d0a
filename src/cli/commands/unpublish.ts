import type { Command } from "commander";
import { flag } from "../flags/parsers.js";
import { print } from "../output/terminal.js";
import type { HubFlags } from "../cluster/hub.js";

const EXAMPLES = `
Examples:
  quorate unpublish                  In the kubeconfig's current cluster
  quorate unpublish --context eu-1   In a member

A service that is still running with --publish-limits publishes them again.`;

export function define(command: Command): void {
  command
    .addOption(
      flag("--kubeconfig <file>", "the cluster's kubeconfig (default: $KUBECONFIG, or ~/.kube/config)"),
    )
    .addOption(flag("--context <name>", "the context in it (default: the current one)"))
    .addHelpText("after", EXAMPLES)
    .action(run);
}

async function run(flags: HubFlags): Promise<void> {
  // The Kubernetes client takes a second to load.
  const { reasonOf, withHub } = await import("../cluster/hub.js");
  const { unpublish } = await import("../../controllers/limits/unpublish.js");
  await withHub(flags, async ({ client, title }) => {
    const outcomes = await unpublish(client);
    const lines = outcomes.map(({ subject, error }) =>
      error === undefined ? `Removed ${subject}.` : `Cannot remove ${subject}: ${reasonOf(error)}`,
    );
    await print(lines.length > 0 ? lines : [`Nothing is published in ${title}.`]);
    if (outcomes.some(({ error }) => error !== undefined))
      throw new Error(`some limits may remain in ${title}`);
  });
}
