import type { RedisOptions } from "ioredis";

/** Where Redis is. Only `options` has the passwords. */
export interface RedisAddress {
  readonly options: RedisOptions;
  /** The ways in, each to be laid over `options`. Only a Redis Cluster has several. */
  readonly seeds: readonly RedisOptions[];
  /** For logs and errors. */
  readonly name: string;
  /** For text from Redis, which may quote the command that it refused. */
  redact(text: string): string;
}

const FORM =
  /^redis(?<tls>s)?(?:(?<sentinel>\+sentinel)|(?<cluster>\+cluster))?:\/\/(?:(?<credentials>.*)@)?(?<hosts>[^/?@]+)(?<path>\/[^?@]*)?(?:\?(?<query>[^@]*))?$/;
const HOST = /^(?:\[(?<bracketed>[\da-f:.]+)\]|(?<plain>[\w.-]+))(?::(?<port>\d{1,5}))?$/i;
const IP_ADDRESS = /^[\d.]+$|:/;
const SENTINEL_PARAMETERS = ["sentinel_username", "sentinel_password"];

/** No complaint quotes the URL: in one that is wrong, any part may be a password. */
function wrong(complaint: string): Error {
  const forms = "redis://USER:PASSWORD@HOST:PORT/DB or redis+sentinel://HOST:PORT,HOST:PORT/PRIMARY";
  return new Error(`--redis: ${complaint}; write ${forms}, with "rediss" for TLS`);
}

export function parseRedisUrl(url: string): RedisAddress {
  const parts = FORM.exec(url.trim())?.groups;
  if (!parts) throw wrong("this is not a Redis URL");
  const { tls, sentinel, cluster, credentials = "", hosts = "", path = "", query = "" } = parts;

  const [username, password] = splitAt(":", credentials);
  if (credentials !== "" && !credentials.includes(":")) throw wrong("a password needs a colon before it");
  const servers = hosts.split(",").map((host) => parseHost(host, sentinel ? 26379 : 6379));
  const segments = path.split("/").filter(Boolean);
  const primary = sentinel ? segments.shift() : undefined;
  const [db = "0", ...more] = segments;
  const parameters = new Map(query.split("&").flatMap((term) => (term ? [splitAt("=", term)] : [])));

  if (sentinel && primary === undefined) throw wrong("Sentinel needs the primary's name");
  if (!sentinel && !cluster && servers.length > 1)
    throw wrong("only Sentinel takes several hosts, and redis+cluster:// for a Redis Cluster");
  if (!/^\d{1,5}$/.test(db) || more.length > 0) throw wrong("the database must be a number");
  if ([...parameters.keys()].some((name) => !sentinel || !SENTINEL_PARAMETERS.includes(name))) {
    throw wrong(`the only parameters are Sentinel's ${SENTINEL_PARAMETERS.join(" and ")}`);
  }

  const [sentinelUsername, sentinelPassword] = SENTINEL_PARAMETERS.map((name) => parameters.get(name));
  const place: RedisOptions = sentinel
    ? { sentinels: servers, name: primary, sentinelUsername, sentinelPassword }
    : { ...servers[0] };
  const security: RedisOptions = tls ? tlsFor(sentinel ? undefined : servers[0]?.host) : {};
  const secrets = [password, sentinelPassword ?? ""].filter(Boolean);
  return {
    options: { ...place, ...security, username, password, db: Number(db) },
    seeds: sentinel ? [{}] : servers.map((server) => ({ ...server, ...(tls && tlsFor(server.host)) })),
    name: primary === undefined ? hosts : `${hosts}/${primary}`,
    redact: (text) => secrets.reduce((all, secret) => all.replaceAll(secret, "***"), text),
  };
}

/** The way to the node that a Redis Cluster names in a MOVED error, if that is what `said` is. */
export function redirected(from: RedisOptions, said: string): RedisOptions | undefined {
  const [, named, port] = /^MOVED \d+ (.*):(\d+)$/.exec(said) ?? [];
  if (port === undefined) return undefined;
  const to = { ...from, host: named || from.host, port: Number(port) };
  // A node that is named by its address is expected to have the certificate of the name that led to it.
  return from.tls && named && !IP_ADDRESS.test(named) ? { ...to, ...tlsFor(named) } : to;
}

function tlsFor(host: string | undefined): RedisOptions {
  if (host === undefined) return { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true };
  // Hosted services pick their certificate by the name, and an address is not one.
  return { tls: IP_ADDRESS.test(host) ? {} : { servername: host } };
}

function parseHost(text: string, defaultPort: number): { host: string; port: number } {
  const { bracketed, plain, port = defaultPort } = HOST.exec(text)?.groups ?? {};
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65535) throw wrong("a host or its port cannot be read");
  return { host, port: Number(port) };
}

function splitAt(separator: string, text: string): [string, string] {
  const [first = "", ...rest] = text.split(separator);
  try {
    return [decodeURIComponent(first), decodeURIComponent(rest.join(separator))];
  } catch {
    throw wrong('a "%" in a user or password must be written "%25"');
  }
}
