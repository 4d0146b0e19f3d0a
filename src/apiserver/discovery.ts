// Whether, and at which path, a cluster serves a resource.
import { Field } from "../kube/fields.js";
import type { Resource } from "../kube/resources.js";
import { pause } from "../runtime/waiting.js";
import type { KubeClient } from "./client.js";
import { ignoreStatus, KubeError } from "./kube-error.js";

const RETRIES = 3;

/** With no `versions`, any will do. */
export interface ApiResource extends Pick<Resource, "group" | "versions" | "plural"> {
  /** Without it, every namespace. */
  readonly namespace?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

/** The objects may be there, so this is not the same as a missing CRD. */
export class UnknownVersionError extends KubeError {
  override readonly name = "UnknownVersionError";
}

/** As kubectl and CRDs spell it. */
export function fullName({ group, plural }: ApiResource): string {
  return group ? `${plural}.${group}` : plural;
}

/** The path of all the resource's objects, at the best version. Undefined if none is served. */
export async function discover(client: KubeClient, resource: ApiResource): Promise<string | undefined> {
  const { group, versions, plural } = resource;
  const collection = resource.namespace ? `namespaces/${resource.namespace}/${plural}` : plural;
  if (group === "") return `/api/v1/${collection}`;

  // Other CRDs share the group, so its versions need not be this resource's.
  const served: string[] = [];
  for (const version of await namesAt(client, `/apis/${group}`, "versions", "version")) {
    const plurals = await namesAt(client, `/apis/${group}/${version}`, "resources", "name");
    if (plurals.includes(plural)) served.push(version);
  }
  if (served.length === 0) return undefined;
  const best = versions.length === 0 ? served[0] : versions.find((version) => served.includes(version));
  if (best) return `/apis/${group}/${best}/${collection}`;
  throw new UnknownVersionError(
    `the cluster serves only ${served.join(", ")}; install a CRD that serves ${versions.join(" or ")}`,
  );
}

/**
 * Like `discover`, for when "not served" would make us forget objects. An API server that is starting, or a proxy
 * with no backend, answers 404 too. So the 404 must last for `duration`, while /readyz succeeds.
 */
export async function discoverWithRetries(
  client: KubeClient,
  resource: ApiResource,
  duration: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  let path = await discover(client, resource);
  for (let retry = 0; path === undefined && retry < RETRIES; retry++) {
    await pause(duration / RETRIES, signal);
    await client.getText("/readyz");
    path = await discover(client, resource);
  }
  return path;
}

async function namesAt(client: KubeClient, path: string, list: string, key: string): Promise<string[]> {
  const entries = new Field(await client.get(path).catch(ignoreStatus(404))).at(list);
  return entries.items().map((entry) => entry.at(key).text());
}
