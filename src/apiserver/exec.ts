// Gets credentials from an exec plug-in. client-node's own way does not tell the program which cluster is meant,
// runs it once for each call that is waiting, and never stops one that hangs.
import { execFile } from "node:child_process";
import type { RequestOptions } from "node:https";
import { promisify } from "node:util";
import type { KubeConfig } from "@kubernetes/client-node";
import { Field, type JsonObject } from "../kube/fields.js";
import { SECOND } from "../model/limits.js";
import { parseObject } from "./json.js";
import { KubeError } from "./kube-error.js";

const RENEW_BEFORE = 10 * SECOND;
export const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

/** A kubeconfig's `exec`. */
export interface ExecConfig {
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly provideClusterInfo?: boolean | null;
}

export interface Plugin {
  /** What errors call it. */
  readonly title: string;
  readonly execConfig: ExecConfig;
  /** A kubeconfig's entry of that name, with nothing in files. */
  readonly cluster: Field;
  /** How long the program may run, in milliseconds. */
  readonly timeout: number;
  /** How long to keep a credential that does not say when it expires. */
  readonly keepFor: number;
  /** Whether a failure has the program's standard error as its cause, which may reach a log. */
  readonly showsErrors: boolean;
  readonly signal?: AbortSignal;
}

interface Credential {
  readonly token: string;
  readonly certificate: Pick<RequestOptions, "cert" | "key">;
  readonly until: number;
}

/** The program runs at the first call, and again when its credential expires. */
export function usePlugin(config: KubeConfig, plugin: Plugin): void {
  let running: Promise<Credential> | undefined;
  let last: Credential | undefined;
  config.addAuthenticator({
    isAuthProvider: () => true,
    async applyAuthentication(_, options: RequestOptions) {
      if (!last || Date.now() > last.until) {
        last = await (running ??= run(plugin).finally(() => (running = undefined)));
      }
      Object.assign(options, last.certificate);
      if (last.token) Object.assign((options.headers ??= {}), { Authorization: `Bearer ${last.token}` });
    },
  });
}

async function run(plugin: Plugin): Promise<Credential> {
  const { title, execConfig, cluster, timeout, signal } = plugin;
  const { apiVersion, command, args, provideClusterInfo } = execConfig;
  const spec = { interactive: false, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries(execConfig.env?.map((each) => [each.name, each.value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
  };
  const started = promisify(execFile)(command, args ?? [], { env, signal, timeout, killSignal: "SIGKILL" });
  started.child.stdin?.end();
  // Node.js's own error quotes the arguments, and what the program prints may be a credential.
  const { stdout } = await started.catch((error: unknown) => {
    const [code, stderr] = [new Field(error).at("code").text(), new Field(error).at("stderr").text().trim()];
    const how = code === "" ? `was stopped, or took over ${timeout / SECOND} seconds` : `failed (${code})`;
    throw new KubeError(`${title} ${how}`, plugin.showsErrors && stderr ? { cause: new Error(stderr) } : {});
  });

  const status = new Field(parseObject(stdout)).at("status");
  const [token, cert, key] = ["token", "clientCertificateData", "clientKeyData"].map((each) =>
    status.at(each).text(),
  );
  if (!token && !(cert && key))
    throw new KubeError(`${title} printed no ExecCredential with a token or a certificate`);
  const until = Date.parse(status.at("expirationTimestamp").text()) - RENEW_BEFORE;
  return {
    token: token ?? "",
    certificate: cert ? { cert, key } : {},
    until: until || Date.now() + plugin.keepFor,
  };
}

/** What a kubeconfig's `cluster` has for the program alone. */
export function execExtensionOf(cluster: Field): Field {
  const [entry = new Field(undefined)] = cluster.at("extensions").where("name", EXEC_EXTENSION);
  return entry.at("extension");
}

function clusterInfo(cluster: Field): JsonObject {
  return { ...(cluster.value as JsonObject), extensions: undefined, config: execExtensionOf(cluster).value };
}
