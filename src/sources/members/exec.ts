// Gets credentials from an access provider's program. client-node's own way blocks the process while the
// program runs, and does not tell it which cluster is meant.
import { execFile } from "node:child_process";
import type { RequestOptions } from "node:https";
import { promisify } from "node:util";
import type { KubeConfig } from "@kubernetes/client-node";
import { Field, type JsonObject } from "../../kube/fields.js";
import { SECOND } from "../../model/limits.js";
import { quote } from "../../model/text.js";
import { parseObject } from "../../apiserver/json.js";
import { KubeError } from "../../apiserver/kube-error.js";
import { kubeconfigOf } from "./inline.js";
import type { Provider } from "./providers.js";

const RUN_FOR = 15 * SECOND;
const RENEW_BEFORE = 10 * SECOND;
const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

interface Credential {
  readonly token: string;
  readonly certificate: Pick<RequestOptions, "cert" | "key">;
  readonly until: number;
}

/** The program runs at the first call, and again when its credential expires. `signal` ends it. */
export function execKubeconfig(provider: Provider, endpoint: unknown, signal: AbortSignal): KubeConfig {
  const cluster = new Field(endpoint);
  const config = kubeconfigOf(cluster);
  let running: Promise<Credential> | undefined;
  let last: Credential | undefined;
  config.addAuthenticator({
    isAuthProvider: () => true,
    async applyAuthentication(_, options: RequestOptions) {
      if (!last || Date.now() > last.until) {
        last = await (running ??= run(provider, cluster, signal).finally(() => (running = undefined)));
      }
      Object.assign(options, last.certificate);
      if (last.token) Object.assign((options.headers ??= {}), { Authorization: `Bearer ${last.token}` });
    },
  });
  return config;
}

async function run({ name, execConfig }: Provider, cluster: Field, signal: AbortSignal): Promise<Credential> {
  const { apiVersion, command, args, provideClusterInfo } = execConfig;
  const spec = { interactive: false, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries(execConfig.env?.map((each) => [each.name, each.value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
  };
  // What the program prints may be a credential, so none of it goes into an error.
  const failure = (how: string) => new KubeError(`the program of the access provider ${quote(name)} ${how}`);
  const started = promisify(execFile)(command, args ?? [], {
    env,
    signal,
    timeout: RUN_FOR,
    killSignal: "SIGKILL",
  });
  started.child.stdin?.end();
  const { stdout } = await started.catch((error: unknown) => {
    const code = new Field(error).at("code").text();
    throw failure(code === "" ? `was stopped, or took over ${RUN_FOR / SECOND} seconds` : `failed (${code})`);
  });

  const status = new Field(parseObject(stdout)).at("status");
  const [token, cert, key] = ["token", "clientCertificateData", "clientKeyData"].map((each) =>
    status.at(each).text(),
  );
  if (!token && !(cert && key)) throw failure("printed no ExecCredential with a token or a certificate");
  const until = Date.parse(status.at("expirationTimestamp").text()) - RENEW_BEFORE;
  return { token: token ?? "", certificate: cert ? { cert, key } : {}, until: until || Infinity };
}

function clusterInfo(cluster: Field): JsonObject {
  const [extension] = cluster.at("extensions").where("name", EXEC_EXTENSION);
  return {
    ...(cluster.value as JsonObject),
    extensions: undefined,
    config: extension?.at("extension").value,
  };
}
