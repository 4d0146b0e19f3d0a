// What every client command shares: its flags, its connection and its way out.
import type { Command } from "commander";
import {
  DEFAULT_ADDRESS,
  Quorate,
  QuorateError,
  type QuorateOptions,
  type TlsFault,
} from "../../clients/typescript/index.js";
import { SECOND } from "../model/limits.js";
import { LOCAL } from "../model/scope.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { lookUp, qualified } from "./flags/cluster-names.js";
import {
  isThroughKubeconfig,
  kubeconfigFlags,
  kubeconfigWords,
  type KubeconfigFlags,
} from "./flags/kubeconfig.js";
import { flag, parseDuration } from "./flags/parsers.js";
import { FORMATS, type Format } from "./output/data.js";
import { shellWord } from "../phrases/words.js";
import { serviceFlags, trustOf, trustWords, type TrustFlags } from "./flags/tls.js";

export interface ClientFlags extends TrustFlags, KubeconfigFlags {
  readonly server: readonly string[];
  /** As it was typed, so perhaps a bare name. */
  readonly cluster?: string;
  readonly namespace?: string;
  readonly output: Format;
  readonly timeout: number;
}

/** With the cluster's full name. */
export interface Aimed extends ClientFlags {
  readonly cluster: string;
}

/** The answer is "no": a denial, an invalid quota, or something in the way. A failure exits with 2. */
export function exitWithNo(): void {
  process.exitCode = 1;
}

/** Adds the flags of all client commands, and examples for its help. */
export function asClient(command: Command, examples: string, formats: readonly string[] = FORMATS): Command {
  command.optionsGroup("Common options:");
  for (const option of [...serviceFlags(), ...kubeconfigFlags(command)]) command.addOption(option);
  return command
    .addOption(flag("--cluster <name>", "the cluster: local, INVENTORY/NAME, or a name that only one has"))
    .addOption(flag("-n, --namespace <inventory>", "the inventory, which is a namespace of the hub"))
    .addOption(flag("-o, --output <format>", "how to print the answer").choices(formats).default(formats[0]))
    .addOption(
      flag("--timeout <duration>", "how long to keep trying")
        .argParser(parseDuration)
        .default(2 * SECOND, "2s"),
    )
    .addHelpText("after", `\nExamples:${examples}`);
}

/** Does the work with a client for the one cluster that the flags name. */
export async function withClient<Flags extends ClientFlags>(
  flags: Flags,
  work: (client: Quorate, aimed: Flags & Aimed) => Promise<void>,
): Promise<void> {
  const name = clusterGiven(flags);
  await withRoute(flags, async (route) => {
    const cluster =
      qualified(name, flags.namespace) ??
      (await connected(route, { ...flags, cluster: "" }, (client) => lookUp(client, name)));
    const aimed = { ...flags, cluster };
    await connected(route, aimed, (client) => work(client, aimed));
  });
}

type Route = Pick<QuorateOptions, "address" | "tls" | "token">;

async function withRoute(flags: ClientFlags, work: (route: Route) => Promise<void>): Promise<void> {
  if (!isThroughKubeconfig(flags)) return work({ address: flags.server, ...trustOf(flags) });
  // The Kubernetes client takes a while to load.
  const { withTunnel } = await import("./tunnel/tunnel.js");
  await withTunnel(flags, "grpc", work);
}

export function clusterGiven({ cluster, namespace }: ClientFlags): string {
  // Whoever names an inventory does not mean the hub.
  if (cluster === undefined && namespace)
    throw new Error("-n names an inventory; choose one of its clusters with --cluster");
  return cluster ?? LOCAL;
}

async function connected<Result>(
  route: Route,
  flags: Aimed,
  work: (client: Quorate) => Promise<Result>,
): Promise<Result> {
  const client = new Quorate({ ...route, cluster: flags.cluster, timeoutMs: flags.timeout });
  try {
    return await work(client);
  } catch (error) {
    throw withRemedy(error, flags);
  } finally {
    client.close();
  }
}

const TLS_REMEDIES: Record<TlsFault, string> = {
  plaintext: "Leave out --ca and --tls, or start the service with --tls-cert and --tls-key.",
  "hung-up": "If it does, give --ca FILE, or --tls for a public authority.",
  untrusted: "Give the authority that signed it with --ca FILE.",
  misnamed: "Give --server a name that the certificate has.",
  expired: "Renew it, or check this machine's clock.",
};

/** The first release refuses "*" as it does any other text that is no cluster's name. */
export function predatesFleetQuotas({ reason, message }: QuorateError): boolean {
  return reason === "INVALID_FIELD" && message.includes(`"${FLEET}" is not a cluster's name`);
}

/** The same failure, with what to do about it on the command line. */
function withRemedy(error: unknown, { cluster }: Aimed): unknown {
  if (!(error instanceof QuorateError)) return error;
  if (error.reason === "TOKEN_MISSING")
    return new Error("the service needs a token of the hub; give --token-file", { cause: error });
  if (error.reason === "FORBIDDEN" && cluster === LOCAL)
    return new Error(`${error.message}, or name one of your clusters with --cluster`, { cause: error });
  if (error.reason === "CLUSTER_NOT_FOUND")
    return new Error(`${error.message}; "quorate get clusters" lists the clusters`, { cause: error });
  if (error.reason === "QUOTA_NOT_FOUND") {
    const aim = cluster === LOCAL ? "" : ` --cluster ${shellWord(cluster)}`;
    const kind = cluster === FLEET ? "fleetquotas" : `quotas${aim}`;
    return new Error(`${error.message}; "quorate get ${kind}" lists them`, { cause: error });
  }
  // The refusal stays, since it is also the right one for a "*" that was typed where one cluster is needed.
  if (predatesFleetQuotas(error))
    return new Error(`${error.message}. If this is about fleet quotas, upgrade the service.`, {
      cause: error,
    });
  if (error.reason !== "") return error;
  const withRemedy = (remedy: string) => new Error(`${error.message}. ${remedy}`, { cause: error });
  if (error.tlsFault) return withRemedy(TLS_REMEDIES[error.tlsFault]);
  if (error.unanswered)
    return withRemedy('Start the service with "quorate serve", or give its gRPC address with --server.');
  const wrongPort = "That is not Quorate's gRPC port; give --server the address of its --grpc-listen.";
  if (error.code === "UNKNOWN") return withRemedy(wrongPort);
  if (error.code === "UNIMPLEMENTED")
    return withRemedy(`${wrongPort} Or the service is older than this command; upgrade it.`);
  return error;
}

/** A command of ours that the reader can paste, aimed where this one was. */
export function suggest({ server, cluster, ...flags }: Aimed, ...words: string[]): string {
  const aim = [
    ...(cluster === LOCAL ? [] : ["--cluster", cluster]),
    ...(server.join() === DEFAULT_ADDRESS ? [] : ["--server", server.join()]),
    ...(isThroughKubeconfig({ server, ...flags }) ? kubeconfigWords(flags) : []),
    ...trustWords(flags),
  ];
  return ["quorate", ...words, ...aim].map(shellWord).join(" ");
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}
