// Opens the credentials of a Secret. A program that it names never runs: a provider's runs in its place, and is
// given only the values that the provider lists.
import { basename } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { EXEC_EXTENSION, execExtensionOf } from "../../apiserver/exec.js";
import type { Field } from "../../kube/fields.js";
import { quote } from "../../model/text.js";
import { execKubeconfig } from "./exec.js";
import { kubeconfigOf, RefusedCredentials, userOf, type Context } from "./inline.js";
import { matches } from "./patterns.js";
import type { Provider } from "./providers.js";

/** Throws RefusedCredentials. */
export function secretKubeconfig(
  context: Context,
  providers: readonly Provider[],
  signal: AbortSignal,
): KubeConfig {
  const [exec, user] = [context.user.at("exec"), userOf(context.user)];
  // As in kubectl, a user that has credentials of its own needs no program.
  if (!exec.value || user.token || user.certData || user.username) return kubeconfigOf(context.cluster, user);
  if (user.impersonateUser)
    throw new RefusedCredentials('its user has "as"; a provider\'s credentials impersonate nobody');

  const named = providers.filter(({ fromSecret }) => fromSecret?.commands.some((each) => runs(exec, each)));
  // Several providers may stand for one program, such as one for each account. The first that allows it is taken.
  const refusals: string[] = [];
  for (const provider of named) {
    try {
      return throughProvider(provider, exec, context.cluster, signal);
    } catch (error) {
      if (!(error instanceof RefusedCredentials)) throw error;
      refusals.push(error.message);
    }
  }
  throw new RefusedCredentials(refusals.join(", and ") || NO_PROVIDER);
}

const NO_PROVIDER =
  "it names a program, and no provider in --clusterprofile-provider-file has that among its fromSecret.commands";

/** Flags may come between the words, as in "aws --region eu-west-1 eks get-token". */
function runs(exec: Field, command: string): boolean {
  const [program, ...words] = command.split(/\s+/);
  const args = exec.at("args").texts();
  return basename(exec.at("command").text()) === program && words.every((word) => args.includes(word));
}

function throughProvider(provider: Provider, exec: Field, cluster: Field, signal: AbortSignal): KubeConfig {
  const { name, execConfig, fromSecret } = provider;
  const take = (key: "args" | "env" | "config", valueOf: (name: string) => string) =>
    Object.entries(fromSecret?.[key] ?? {}).flatMap(([listed, pattern]) => {
      const value = valueOf(listed);
      if (value === "") return [];
      if (matches(pattern, value)) return [[listed, value] as const];
      throw new RefusedCredentials(
        `its ${quote(listed)} does not match fromSecret.${key} of the access provider ${quote(name)}`,
      );
    });
  const args = take("args", (flag) => valueOfFlag(exec.at("args").texts(), flag));
  const env = take("env", (each) => exec.at("env").where("name", each).at(-1)?.at("value").text() ?? "");
  const config = take("config", (key) => execExtensionOf(cluster).at(key).text());

  const filled = {
    ...execConfig,
    args: [...(execConfig.args ?? []), ...args.flat()],
    env: [...(execConfig.env ?? []), ...env.map(([name, value]) => ({ name, value }))],
  };
  const extensions =
    config.length > 0 ? [{ name: EXEC_EXTENSION, extension: Object.fromEntries(config) }] : [];
  const scalars = cluster.entries().filter(([, { value }]) => typeof value !== "object");
  const endpoint = { ...Object.fromEntries(scalars.map(([key, { value }]) => [key, value])), extensions };
  return execKubeconfig({ ...provider, execConfig: filled }, endpoint, signal);
}

/** The last of "--flag value" and "--flag=value", or else empty. */
function valueOfFlag(args: readonly string[], flag: string): string {
  const at = args.findLastIndex((each) => each === flag || each.startsWith(`${flag}=`));
  return (args[at] === flag ? args[at + 1] : args[at]?.slice(flag.length + 1)) ?? "";
}
