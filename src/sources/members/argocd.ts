// Puts the connection in an Argo CD cluster Secret into a kubeconfig's words, so that the same rules judge both.
import { EXEC_EXTENSION } from "../../apiserver/exec.js";
import { parseObject } from "../../apiserver/json.js";
import type { ArgoConnection } from "../../kube/argocd.js";
import { Field, type JsonObject } from "../../kube/fields.js";
import { RefusedCredentials, type Context } from "./inline.js";

/** Throws RefusedCredentials. */
export function argoContext({ server, config: text }: ArgoConnection): Context {
  const parsed = text.trim() === "" ? {} : parseObject(text);
  if (!parsed) throw new RefusedCredentials("its config is not a JSON object");
  const config = new Field(parsed);
  const [tls, provider] = [at(config, "tlsClientConfig"), at(config, "execProviderConfig")];

  const cluster = {
    server,
    "certificate-authority-data": at(tls, "caData").text(),
    "insecure-skip-tls-verify": at(tls, "insecure").text() === "true",
    "tls-server-name": at(tls, "serverName").text(),
    "proxy-url": at(config, "proxyUrl").text(),
    extensions: [{ name: EXEC_EXTENSION, extension: at(provider, "config").value }],
  };
  const exec = awsExec(at(config, "awsAuthConfig")) ?? providerExec(provider);
  const plain = {
    token: at(config, "bearerToken").text(),
    username: at(config, "username").text(),
    password: at(config, "password").text(),
  };
  const user = {
    "client-certificate-data": at(tls, "certData").text(),
    "client-key-data": at(tls, "keyData").text(),
    // Unlike kubectl, Argo CD prefers a program to a token.
    ...(exec ? { exec } : plain),
  };
  return { cluster: new Field(cluster), user: new Field(user) };
}

/** The command line that Argo CD itself makes of `awsAuthConfig`. */
function awsExec(aws: Field): JsonObject | undefined {
  if (aws.missing) return undefined;
  const flags = { "--cluster-name": "clusterName", "--role-arn": "roleARN", "--profile": "profile" };
  const args = Object.entries(flags).map(([flag, key]) => `${flag}=${at(aws, key).text()}`);
  return { command: "argocd-k8s-auth", args: ["aws", ...args] };
}

function providerExec(provider: Field): JsonObject | undefined {
  if (provider.missing) return undefined;
  const env = Array.from(at(provider, "env").textMap(), ([name, value]) => ({ name, value }));
  return { command: at(provider, "command").text(), args: at(provider, "args").texts(), env };
}

/** Go reads JSON keys in any case, so Secrets that say "roleArn" or "proxyURL" work in Argo CD. */
function at(field: Field, key: string): Field {
  return field.at(field.keys().findLast((each) => each.toLowerCase() === key.toLowerCase()) ?? key);
}
