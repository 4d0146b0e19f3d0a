import { setMaxListeners } from "node:events";
import type { KubeConfig } from "@kubernetes/client-node";
import type { JsonObject } from "../kube/fields.js";
import { projectStoredFleetQuota } from "../kube/fleet-quota-status.js";
import { projectStoredQuota } from "../kube/quota-status.js";
import { RESOURCES } from "../kube/resources.js";
import type { Log } from "../runtime/logging.js";
import type { Problem } from "../model/problem.js";
import type { Mirror } from "./mirror.js";
import { both } from "../apiserver/both.js";
import { byName, Cache } from "../apiserver/cache.js";
import { KubeClient } from "../apiserver/client.js";
import type { ApiResource } from "../apiserver/discovery.js";
import { Informer, type Progress, type Sink, type InformerContext } from "../apiserver/informer.js";
import { StorageProbe, type StorageProof } from "../apiserver/storage-probe.js";
import { Reporter, type Reporting, type SyncStatus } from "./reporter.js";
import { TIMINGS, type Timings } from "../apiserver/timings.js";

const NO_QUOTA_CRD: Problem = {
  reason: "CapacityQuotaNotInstalled",
  message: "nothing is limited, because the CRD capacityquotas.autoscaling.x-k8s.io is missing; install it",
};

const SLICES_UNREADABLE: Problem = {
  reason: "ResourceSlicesUnreadable",
  message: "GPUs that are published only as ResourceSlices may not count",
};

/** What a member brings, since it calls its cluster before there are informers, and is one of many. */
export interface AsMember extends Reporting {
  /** Its calls must end when the informers are stopped. */
  readonly client: KubeClient;
  readonly storage: StorageProof;
  readonly stretch: () => number;
}

export interface InformerOptions {
  readonly config: KubeConfig;
  readonly mirror: Mirror;
  readonly log: Log;
  readonly timings?: Partial<Timings>;
  readonly member?: AsMember;
}

/** How much a resource matters to its cluster. */
export interface Importance {
  /** The cluster's problem while the resource is not served. */
  readonly ifMissing?: Problem;
  /** Makes it optional: a read error is a problem with this reason, and the cluster stays CURRENT. */
  readonly ifUnreadable?: string;
  /** The same, but only for an error that waiting will not cure, such as a missing right. The error's text is added. */
  readonly ifRefused?: Problem;
}

interface Watched extends Importance {
  readonly informer: { readonly progress: Progress };
}

/** Mirrors a cluster's nodes, claims, slices and quotas until stopped. */
export function startInformers(options: InformerOptions): Informers {
  const informers = new Informers(options);
  for (const resource of RESOURCES) {
    const sink = sinkFor(options.mirror, resource);
    if (resource.kind === "CapacityQuota")
      informers.add(resource, both(sink, informers.quotas), { ifMissing: NO_QUOTA_CRD });
    // Most clusters have no GPUs in slices, so one whose role lacks the right goes on granting.
    else if (resource.kind === "ResourceSlice")
      informers.add(resource, sink, { ifRefused: SLICES_UNREADABLE });
    else informers.add(resource, sink);
  }
  return informers;
}

/** One cluster's informers, and the report of how well they know it. */
export class Informers {
  readonly client: KubeClient;
  readonly quotas = new Cache((object) => byName(projectStoredQuota(object)));
  readonly fleetQuotas = new Cache((object) => byName(projectStoredFleetQuota(object)));
  readonly #stopping = new AbortController();
  readonly #watched: Watched[] = [];
  readonly #controllerProblems = new Map<string, readonly Problem[]>();
  readonly #running: Promise<void>[];
  readonly #context: InformerContext;
  readonly #reporter: Reporter;
  readonly #storage: StorageProof;

  constructor({ config, mirror, log, member, ...options }: InformerOptions) {
    const timings = { ...TIMINGS, ...options.timings };
    const { signal } = this.#stopping;
    // Each informer listens, so their number is no sign of a leak.
    setMaxListeners(0, signal);
    this.#reporter = new Reporter(() => this.status(), mirror, timings, log, member ?? {});
    this.client = member?.client ?? new KubeClient(config, timings.silence, signal);
    this.#context = {
      client: this.client,
      timings,
      log,
      signal,
      now: () => mirror.now(),
      stretch: member?.stretch,
      onProgress: () => this.#reporter.notice(),
    };
    const storage = member?.storage ?? new StorageProbe(this.#context);
    this.#storage = storage;
    this.#running = [this.#reporter.run(signal), ...(storage instanceof StorageProbe ? [storage.run()] : [])];
  }

  /** The cluster is not confirmed again until this resource has been read too. */
  add<Item>(resource: ApiResource, sink: Sink<Item>, importance: Importance = {}): void {
    const informer = new Informer(resource, sink, this.#context);
    this.#watched.push({ ...importance, informer });
    this.#running.push(informer.run());
  }

  readonly setProblems = (owner: string, problems: readonly Problem[]): void => {
    this.#controllerProblems.set(owner, problems);
    this.#context.onProgress?.();
  };

  isFailing(): boolean {
    return this.status().state === "failing";
  }

  status(): SyncStatus {
    return statusOf(this.#watched, this.#storage, [...this.#controllerProblems.values()].flat());
  }

  reportAgain(): void {
    this.#reporter.reportAgain();
  }

  /** Once it resolves, nothing more reaches the mirror. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#running);
  }
}

interface AnyMirror<Kind, Item> extends Pick<Sink<Item>, "put" | "remove"> {
  replace(kinds: readonly Kind[], objects: readonly Item[], prefix?: string): Promise<void>;
}

/** Feeds a mirror from an informer. A new list replaces the objects of its kind whose names have the `prefix`. */
export function sinkFor<Kind, Item>(
  mirror: AnyMirror<Kind, Item>,
  { kind, project }: { kind: Kind; project: (json: JsonObject) => Item },
  prefix?: string,
): Sink<Item> {
  return {
    project,
    replace: (objects) => mirror.replace([kind], objects, prefix),
    put: (objects) => mirror.put(objects),
    remove: (objects) => mirror.remove(objects),
  };
}

/** The resource's read error, if it is one that leaves the cluster CURRENT. */
function asProblem({ informer, ifUnreadable, ifRefused }: Watched): Problem | undefined {
  const { error } = informer.progress;
  if (error && ifUnreadable) return { reason: ifUnreadable, message: error.message };
  if (!error?.permanent || !ifRefused) return undefined;
  return { ...ifRefused, message: `${ifRefused.message}: ${error.message}` };
}

/** A cluster is known only as well as its least known resource. */
function statusOf(
  watched: readonly Watched[],
  storage: StorageProof,
  ofControllers: readonly Problem[],
): SyncStatus {
  const errors = watched.flatMap((each) => (asProblem(each) ? [] : (each.informer.progress.error ?? [])));
  const error = errors.find(({ permanent }) => permanent) ?? errors[0] ?? storage.error;
  if (error) return { state: "failing", error };
  if (watched.length === 0) return { state: "loading" };

  let time = Infinity;
  const problems: Problem[] = [];
  for (const each of watched) {
    const [{ known }, problem] = [each.informer.progress, asProblem(each)];
    if (problem) problems.push(problem);
    else if (!known) return { state: "loading" };
    else time = Math.min(time, Math.max(known.listTime, storage.backedUntil(known.time)));
    if (each.ifMissing && known?.served === false) problems.push(each.ifMissing);
  }
  return { state: "known", time, problems: [...problems, ...ofControllers] };
}
