import { InvalidArgumentError, type Command } from "commander";
import { MIB, SECOND } from "../../model/limits.js";
import { checkQualifiedName, HOSTNAME, isDnsLabel } from "../../model/names.js";
import { isScope } from "../../model/scope.js";
import {
  addressFlag,
  flag,
  logLevelFlag,
  parseAddress,
  parseBytes,
  parseCount,
  parseDuration,
  parseList,
  repeated,
} from "../flags/parsers.js";
import { certificateFlag, keyFlag } from "../flags/tls.js";
import type { Settings } from "../../server/settings.js";

const EXAMPLES = `
Examples:
  quorate serve                                        The example fleet, from memory
  quorate serve --manifests dump/ --validators v.yaml  Files, followed as they change
  quorate serve --kubeconfig ~/.kube/config            A real cluster
  quorate serve --kubeconfig config --redis redis://r  One of several replicas`;

function parsePrefix(text: string): string {
  if (/^[\w.:-]{1,64}$/.test(text)) return text;
  throw new InvalidArgumentError('Use up to 64 letters, digits, "_", "-", "." and ":".');
}

function parseScopes(text: string, earlier?: readonly string[]): string[] {
  const scopes = parseList(text, earlier);
  if (scopes.every(isScope)) return scopes;
  throw new InvalidArgumentError('Use "local", INVENTORY/NAME, INVENTORY/* or *.');
}

function parseNamespace(text: string): string {
  if (isDnsLabel(text)) return text;
  throw new InvalidArgumentError('Use the name of a namespace, with lower-case letters, digits and "-".');
}

function parseReportLabels(text: string, earlier?: readonly string[]): string[] {
  const keys = [...new Set(parseList(text, earlier))];
  if (keys.includes(HOSTNAME)) throw new InvalidArgumentError("That would make a row for every node.");
  if (keys.every((key) => checkQualifiedName(key) === undefined)) return keys;
  throw new InvalidArgumentError("Use the keys of labels, like team or karpenter.sh/nodepool.");
}

export function define(command: Command): void {
  command
    .addOption(addressFlag("--grpc-listen <host:port>", "gRPC, with health and reflection", "127.0.0.1:7420"))
    .addOption(
      addressFlag(
        "--http-listen <host:port>",
        "Connect, gRPC-Web, the probes and /metrics",
        "127.0.0.1:7421",
      ),
    )
    .addOption(flag("--webhook-listen <host:port>", "admission webhooks, over TLS").argParser(parseAddress))
    .addOption(
      flag("--webhook-key <file>", "the key for the webhooks' tokens; may be repeated").argParser(repeated),
    )
    .addOption(
      flag(
        "--inject-webhook-tokens",
        "write tokens of the first key into the webhook configurations that ask for one",
      ),
    )
    .addOption(
      flag(
        "--enforce <cluster>",
        "take a cluster's webhooks out of shadow mode; may be repeated, and eu/* and * work",
      ).argParser(parseScopes),
    )
    .addOption(
      flag("--publish-limits", "tell the autoscalers of enforced clusters their room, in their own limits"),
    )
    .addOption(certificateFlag())
    .addOption(keyFlag())
    .addOption(
      flag("--auth <kind>", "have the hub check callers' tokens and permissions").choices(["kubernetes"]),
    )
    .addOption(flag("--token-audience <name>", "take only tokens that were made for this audience"))
    .addOption(flag("--insecure", "serve beyond loopback, where anyone who can connect is an administrator"))
    .addOption(
      flag("--manifests <path>", "read objects from a file or folder, and follow it").conflicts([
        "kubeconfig",
        "context",
      ]),
    )
    .addOption(flag("--kubeconfig <file>", "watch this cluster; in a pod, the default is the pod's own"))
    .addOption(flag("--context <name>", "the kubeconfig's context"))
    .addOption(flag("--watch-members", "also watch the nodes and quotas of each cluster that the hub lists"))
    .addOption(
      flag("--clusterprofile-provider-file <file>", "the programs that give credentials for members"),
    )
    .addOption(
      flag(
        "--secret-namespaces <names>",
        "read members' kubeconfig Secrets only in these namespaces",
      ).argParser((text: string, earlier?: readonly string[]) =>
        parseList(text, earlier).map(parseNamespace),
      ),
    )
    .addOption(
      flag(
        "--argocd-namespace <name>",
        "watch each cluster that has an Argo CD Secret there, as a member",
      ).argParser(parseNamespace),
    )
    .addOption(flag("--assign-namespaces", "make and delete namespaces in members, as labels on the hub ask"))
    .addOption(flag("--validators <file>", "validators that exist from the start, as a YAML list"))
    .addOption(flag("--instance-types <file>", "the sizes and labels of instance types, as a YAML list"))
    .addOption(flag("--prices <file>", "what nodes cost by the hour, for limits on quorate.dev/hourly-cost"))
    .addOption(flag("--write-status", "report each quota's validity in a condition of its status"))
    // Parsed later, because Commander would quote a wrong one with its password.
    .addOption(
      flag(
        "--redis <url>",
        "keep the ledger in Redis: redis://, rediss://, redis+sentinel:// or redis+cluster://",
      ),
    )
    .addOption(
      flag("--redis-prefix <name>", "the ledger's name, for fleets that share a Redis")
        .argParser(parsePrefix)
        .default("quorate"),
    )
    .addOption(
      flag("--redis-min-replicas <count>", "Redis replicas that must have a write before it is answered")
        .argParser(parseCount)
        .default(0),
    )
    .addOption(
      flag("--redis-recovery <duration>", "how long replicas have to bring back what Redis may have lost")
        .argParser(parseDuration)
        .default(5 * SECOND, "5s"),
    )
    .addOption(
      flag("--max-surge <count>", "nodes of a quota whose replacements may start before they are gone")
        .argParser(parseCount)
        .default(0),
    )
    .addOption(
      flag("--history-size <size>", "how much history to keep for feed readers to resume from")
        .argParser(parseBytes)
        .default(256 * MIB, "256Mi"),
    )
    .addOption(
      flag("--archive-size <size>", 'how much to keep of past usage and events, for "history" and "report"')
        .argParser(parseBytes)
        .default(64 * MIB, "64Mi"),
    )
    .addOption(
      flag("--report-label <keys>", "node labels to record showback by; may be repeated").argParser(
        parseReportLabels,
      ),
    )
    .addOption(logLevelFlag())
    .addOption(
      flag("--log-format <format>", "the default is text on a terminal, else json").choices(["text", "json"]),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (settings: Settings) => {
      // Loaded only now, so that other commands start quickly.
      const { serve } = await import("../serve.js");
      await serve(settings);
    });
}
