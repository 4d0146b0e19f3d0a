// The flags that reach a service in a cluster through the user's kubeconfig.
import { InvalidArgumentError, Option, type Command } from "commander";
import { isDnsLabel } from "../../model/names.js";
import { flag } from "./parsers.js";
import { UNSET_SERVER } from "./tls.js";

export const DEFAULT_SERVICE = "quorate/quorate";
const CLUSTER_CONTEXT = "--cluster-context";

export interface KubeconfigFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  /** NAMESPACE/NAME */
  readonly service?: string;
}

/** They have no environment variables, because QUORATE_KUBECONFIG and QUORATE_CONTEXT are those of `serve`. */
export function kubeconfigFlags(command: Command): Option[] {
  const options = [
    new Option("--context <name>", "reach the service in this context's cluster, by a port-forward"),
    new Option("--kubeconfig <file>", "the same, with this file in place of $KUBECONFIG or ~/.kube/config"),
    new Option(
      "--service <namespace/name>",
      `the same, for a Service other than ${DEFAULT_SERVICE}`,
    ).argParser(parseService),
  ];
  // A command that reads Kubernetes objects itself has a use for a kubeconfig beside --server.
  const readsObjects = command.options.some(({ long }) => long === CLUSTER_CONTEXT);
  return readsObjects ? options : options.map((option) => option.conflicts("server"));
}

export function clusterContextFlag(): Option {
  return flag(`${CLUSTER_CONTEXT} <name>`, "the kubeconfig's context of --cluster, if that is not the hub");
}

function parseService(text: string): string {
  const parts = text.split("/");
  if (parts.length === 2 && parts.every(isDnsLabel)) return text;
  throw new InvalidArgumentError(`Use NAMESPACE/NAME, like ${DEFAULT_SERVICE}.`);
}

export function isThroughKubeconfig(
  flags: KubeconfigFlags & { readonly server: readonly string[] },
): boolean {
  return flags.server === UNSET_SERVER && kubeconfigWords(flags).length > 0;
}

/** The same flags, for another command line. */
export function kubeconfigWords({ kubeconfig, context, service }: KubeconfigFlags): string[] {
  return Object.entries({ kubeconfig, context, service }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, value],
  );
}
