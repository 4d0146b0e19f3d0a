import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import { basename, dirname, resolve } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { KubeConfig } from "@kubernetes/client-node";
import { load } from "js-yaml";
import { Field, type JsonObject } from "../kube/fields.js";
import { MINUTE } from "../model/limits.js";
import { messageOf } from "../model/refusal.js";
import { quote } from "../model/text.js";
import { usePlugin } from "./exec.js";

export interface KubeConfigChoice {
  readonly file?: string | undefined;
  readonly context?: string | undefined;
}

/**
 * The named file, or else the pod's own cluster. Never $KUBECONFIG, ~/.kube/config or localhost:8080: a service that
 * enforces quotas should not watch whichever cluster its operator last looked at.
 */
export function loadKubeConfig({ file, context }: KubeConfigChoice): KubeConfig {
  if (file !== undefined) return mergeKubeConfigs([file], context);
  if (context !== undefined) throw new Error("--context needs --kubeconfig, to say which file has it");
  if (!process.env.KUBERNETES_SERVICE_HOST || !process.env.KUBERNETES_SERVICE_PORT) {
    throw new Error("this is not a pod, so there is no cluster to watch by default; pass --kubeconfig FILE");
  }
  const config = new KubeConfig();
  config.loadFromCluster();
  return config;
}

/** Merges as kubectl does: of the files that give a name or a current context, the first wins. */
export function mergeKubeConfigs(files: readonly string[], context: string | undefined): KubeConfig {
  const config = new KubeConfig();
  const parts = files.map((file) => blaming([file], () => addFile(config, file)));
  blaming(files, () => {
    selectContext(config, context ?? config.getCurrentContext());
    takeOverExec(config, parts);
  });
  return config;
}

/** One file as it is written, with the fields that client-node drops. */
interface Part {
  readonly root: Field;
  readonly folder: string;
}

function blaming<T>(files: readonly string[], step: () => T): T {
  try {
    return step();
  } catch (error) {
    // Only the first line, and no cause: a YAML error goes on to quote the file, credentials and all.
    throw new Error(`kubeconfig ${files.map(quote).join(", ")}: ${messageOf(error).replace(/\n.*/s, "")}`);
  }
}

function addFile(config: KubeConfig, file: string): Part {
  const [text, folder] = [legacyHookDecode(readFileSync(file)), dirname(resolve(file))];
  if (text.trim() === "") throw new Error("it is empty");
  const part = new KubeConfig();
  part.loadFromString(text);
  part.makePathsAbsolute(folder);
  const root = new Field(load(text));
  followTokenFiles(config, { root, folder });
  // A look-up by name gives the first entry that has it.
  config.clusters.push(...part.clusters);
  config.users.push(...part.users);
  config.contexts.push(...part.contexts);
  config.currentContext ||= part.currentContext;
  return { root, folder };
}

function selectContext(config: KubeConfig, name: string | undefined): void {
  const names = config.getContexts().map((context) => quote(context.name));
  const remedy = names.length > 0 ? `pass --context with one of ${names.join(", ")}` : "it has no contexts";
  if (!name) throw new Error(`there is no current-context; ${remedy}`);
  const context = config.getContextObject(name);
  if (!context) throw new Error(`there is no context ${quote(name)}; ${remedy}`);
  config.setCurrentContext(name);

  const cluster = config.getCurrentCluster();
  const lacks = (entry: string) => new Error(`context ${quote(name)} names ${entry}, which is not there`);
  if (!cluster) throw lacks(`the cluster ${quote(context.cluster)}`);
  if (context.user && !config.getCurrentUser()) throw lacks(`the user ${quote(context.user)}`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(`the server of cluster ${quote(cluster.name)} must be a URL like "https://HOST:PORT"`);
  }
  if (cluster.server.startsWith("http:") && !cluster.skipTLSVerify) {
    throw new Error(`cluster ${quote(cluster.name)} has no TLS; to allow that, set insecure-skip-tls-verify`);
  }
}

/** client-node skips a user's `tokenFile`. It is read for each call, since the point of one is to rotate. */
function followTokenFiles(config: KubeConfig, { root, folder }: Part): void {
  for (const entry of root.at("users").items()) {
    const tokenFile = entry.at("user").at("tokenFile").text();
    // A user of an earlier file must not get this one's token.
    if (tokenFile === "" || config.getUser(entry.at("name").text())) continue;
    config.addAuthenticator({
      isAuthProvider: (user) => user.name === entry.at("name").text(),
      async applyAuthentication(_, options: RequestOptions) {
        const token = legacyHookDecode(await readFile(resolve(folder, tokenFile)));
        Object.assign((options.headers ??= {}), { Authorization: `Bearer ${token.trim()}` });
      },
    });
  }
}

/** Runs the current user's exec plug-in as members' are run, and hides it from client-node. */
function takeOverExec(config: KubeConfig, parts: readonly Part[]): void {
  const [user, cluster] = [config.getCurrentUser(), config.getCurrentCluster()];
  if (!user?.exec || !cluster) return;
  config.users = config.users.map((each) => ({ ...each, exec: undefined }));
  // As in kubectl, a user that has credentials of its own needs no program.
  if (user.token || user.certData || user.certFile || user.username) return;

  const { entry, folder } = entryOf(parts, "user", user.name);
  const exec = entry.at("exec");
  const command = exec.at("command").text();
  if (command === "") throw new Error(`the exec of user ${quote(user.name)} has no command`);
  const variables = exec.at("env").items();
  const execConfig = {
    apiVersion: exec.at("apiVersion").text(),
    // A bare name is looked for in PATH, and a path starts from the kubeconfig's folder.
    command: basename(command) === command ? command : resolve(folder, command),
    args: exec.at("args").texts(),
    env: variables.map((each) => ({ name: each.at("name").text(), value: each.at("value").text() })),
    provideClusterInfo: exec.at("provideClusterInfo").text() === "true",
  };
  const endpoint = {
    ...(entryOf(parts, "cluster", cluster.name).entry.value as JsonObject),
    "certificate-authority": undefined,
    "certificate-authority-data": cluster.caFile ? readFileSync(cluster.caFile, "base64") : cluster.caData,
  };
  usePlugin(config, {
    title: `the kubeconfig's program ${quote(command)}`,
    execConfig,
    cluster: new Field(endpoint),
    // A person may have to sign in.
    timeout: MINUTE,
    // Nothing else would replace a credential that has been revoked.
    keepFor: MINUTE / 2,
    showsErrors: true,
  });
}

/** From the first file that has the name. */
function entryOf(parts: readonly Part[], kind: string, name: string): { entry: Field; folder: string } {
  for (const { root, folder } of parts) {
    const [found] = root.at(`${kind}s`).where("name", name);
    if (found) return { entry: found.at(kind), folder };
  }
  throw new Error(`the name of a ${kind} must be text`);
}
