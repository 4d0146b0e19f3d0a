// Whoever may write a Secret or a ClusterProfile must not thereby run a program here, or read our files.
import { KubeConfig, type Cluster, type User } from "@kubernetes/client-node";
import { load } from "js-yaml";
import { Field } from "../../kube/fields.js";
import { quote } from "../../model/text.js";

/** `exec` is only read, to find the provider that stands for it. */
const INLINE_KEYS = {
  cluster: [
    "server",
    "certificate-authority-data",
    "insecure-skip-tls-verify",
    "tls-server-name",
    "proxy-url",
    "disable-compression",
    "extensions",
  ],
  user: [
    "token",
    "client-certificate-data",
    "client-key-data",
    "username",
    "password",
    "as",
    "extensions",
    "exec",
  ],
};

/** Credentials that will not be tried. The message quotes no value from them. */
export class RefusedCredentials extends Error {
  override readonly name = "RefusedCredentials";
}

/** A kubeconfig's entries of these names. */
export interface Context {
  readonly cluster: Field;
  readonly user: Field;
}

export function currentContext(text: string): Context {
  const root = new Field(parse(text));
  const entries = (kind: string) => root.at(`${kind}s`).items();
  for (const kind of ["cluster", "user"] as const)
    for (const entry of entries(kind)) requireInline(kind, entry.at(kind));

  const named = (kind: string, name: Field) => {
    const all = entries(kind);
    const [found] =
      name.text() === "" && all.length === 1 ? all : root.at(`${kind}s`).where("name", name.text());
    if (!found) throw new RefusedCredentials(`it does not say which ${kind} to use`);
    return found.at(kind);
  };
  const context = named("context", root.at("current-context"));
  return { cluster: named("cluster", context.at("cluster")), user: named("user", context.at("user")) };
}

/** `cluster` is a kubeconfig's entry of that name. */
export function kubeconfigOf(cluster: Field, user: User = { name: "member" }): KubeConfig {
  requireInline("cluster", cluster);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(clusterOf(cluster), user);
  return Object.assign(config, { isConfidential: true });
}

function parse(text: string): unknown {
  try {
    return load(text);
  } catch {
    // The parser's own message quotes the text.
    throw new RefusedCredentials("it is not a kubeconfig in YAML or JSON");
  }
}

function requireInline(kind: keyof typeof INLINE_KEYS, entry: Field): void {
  const [key] =
    entry.entries().find(([key, { value }]) => !INLINE_KEYS[kind].includes(key) && (value ?? "") !== "") ??
    [];
  if (key === undefined) return;
  const what = /^[a-zA-Z-]{1,32}$/.test(key) ? quote(key) : "an unknown key";
  throw new RefusedCredentials(
    `its ${kind} has ${what}; only inline credentials are taken, never a program or a file`,
  );
}

function clusterOf(entry: Field): Cluster {
  const server = entry.at("server").text().replace(/\/+$/, "");
  // After "?" or "#", our own path would not count, and the Secret would choose what is fetched.
  if (!/^https:\/\/[^?#\s]+$/.test(server) || !URL.canParse(server)) {
    throw new RefusedCredentials('its server must be a URL like "https://HOST:PORT"');
  }
  return {
    name: "member",
    server,
    caData: optional(entry, "certificate-authority-data"),
    skipTLSVerify: optional(entry, "insecure-skip-tls-verify") === "true",
    tlsServerName: optional(entry, "tls-server-name"),
    proxyUrl: proxyOf(entry.at("proxy-url").text()),
  };
}

function proxyOf(url: string): string | undefined {
  if (url === "") return undefined;
  // Go has a SOCKS proxy look the server's name up, which a private name needs. Here that is spelt "socks5h".
  if (/^(https?|socks5h?):\/\//.test(url) && URL.canParse(url)) return url.replace(/^socks5:/, "socks5h:");
  throw new RefusedCredentials(
    'its proxy must be a URL that starts with "http://", "https://" or "socks5://"',
  );
}

export function userOf(entry: Field): User {
  return {
    name: "member",
    token: optional(entry, "token"),
    certData: optional(entry, "client-certificate-data"),
    keyData: optional(entry, "client-key-data"),
    username: optional(entry, "username"),
    password: optional(entry, "password"),
    impersonateUser: optional(entry, "as"),
  };
}

function optional(entry: Field, key: string): string | undefined {
  return entry.at(key).text() || undefined;
}
