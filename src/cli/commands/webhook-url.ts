import { InvalidArgumentError, type Command } from "commander";
import { formatPath, tokenFor, WEBHOOKS } from "../../adapters/admission/paths.js";
import { isClusterName, LOCAL } from "../../model/scope.js";
import { flag } from "../flags/parsers.js";
import { print } from "../output/terminal.js";
import { readWebhookKey } from "../../server/webhook-key.js";

const EXAMPLES = `
Examples:
  quorate webhook-url local --webhook-key key
  quorate webhook-url eu/prod --webhook-key key --url https://quorate.example.com:7422`;

function parseCluster(text: string): string {
  if (isClusterName(text)) return text;
  throw new InvalidArgumentError('Use "local" or INVENTORY/NAME.');
}

function parseOrigin(text: string): string {
  if (text.startsWith("https://") && URL.canParse(text)) return text.replace(/\/+$/, "");
  throw new InvalidArgumentError("Use a URL like https://quorate.example.com:7422.");
}

export function define(command: Command): void {
  command
    .argument("<cluster>", "local, or INVENTORY/NAME", parseCluster)
    .addOption(flag("--webhook-key <file>", "the service's key").makeOptionMandatory())
    .addOption(
      flag("--url <url>", "where that cluster reaches --webhook-listen, to put before each path").argParser(
        parseOrigin,
      ),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (cluster: string, { webhookKey, url = "" }: { webhookKey: string; url?: string }) => {
      const token = tokenFor(readWebhookKey(webhookKey), cluster);
      // Cluster API's objects are on the hub, whichever cluster they make.
      const webhooks = WEBHOOKS.filter((webhook) => webhook !== "scale" || cluster === LOCAL);
      await print(webhooks.map((webhook) => url + formatPath({ token, webhook, cluster })));
    });
}
