import type { JsonObject } from "../kube/fields.js";
import { MINUTE } from "../model/limits.js";
import type { SourceError } from "../model/problem.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import { messageOf } from "../model/refusal.js";
import { pause } from "../runtime/waiting.js";
import { BackOff } from "../runtime/back-off.js";
import type { KubeClient } from "./client.js";
import { discover, discoverWithRetries, fullName, type ApiResource } from "./discovery.js";
import { hasStatus, KubeError, retryAfterOf } from "./kube-error.js";
import { list, positionAfter, watch, type Collection, type Position, type WatchEvent } from "./list-watch.js";
import type { Timings } from "./timings.js";
import { describeError, type Step } from "./read-error.js";

/** How long watches stay short after a long one has failed, in case a proxy does not allow them. */
const NO_STRETCH_FOR = 10 * MINUTE;

/** What an informer feeds. Calls come one at a time, and any may fail: `replace` follows when one has. */
export interface Sink<Item> {
  readonly project: (object: JsonObject) => Item;
  readonly replace: (items: readonly Item[]) => Promise<void> | void;
  readonly put: (items: readonly Item[]) => Promise<void> | void;
  readonly remove: (items: readonly Item[]) => Promise<void> | void;
}

export interface Progress {
  /** Undefined until the resource has been read through. */
  readonly known?: {
    /** The sink has all that the API server knew of before this. */
    readonly time: number;
    /** When the last list began. Unlike a watch, a list shows that the server had its storage then. */
    readonly listTime: number;
    readonly served: boolean;
  };
  /** Why `known` is not moving on. */
  readonly error?: SourceError;
}

export interface InformerContext {
  readonly client: KubeClient;
  readonly timings: Timings;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly now: () => number;
  /** See `stretchFor`. */
  readonly stretch?: (() => number) | undefined;
  readonly onProgress?: () => void;
}

/** Keeps a sink equal to one resource of one cluster, through every fault, until the signal aborts. */
export class Informer<Item> {
  progress: Progress = {};
  private readonly backOff: BackOff;
  private readonly errors: LogOnce;
  private step: Step = "discover";
  /** True while the resource is known not to be served. One 404 is then enough to confirm that. */
  private absent = false;
  /** How far the sink has been fed. Undefined when it takes a list to find out. */
  private position: Position | undefined;
  private listTime = 0;
  /** True from a list until a watch has taken over from it. */
  private isJustListed = false;
  private noStretchUntil = 0;

  constructor(
    readonly resource: ApiResource,
    private readonly sink: Sink<Item>,
    private readonly context: InformerContext,
  ) {
    this.backOff = new BackOff(context.timings);
    this.errors = new LogOnce(context.log);
  }

  async run(): Promise<void> {
    while (!this.context.signal.aborted) {
      try {
        await (this.position ? this.watch(this.position) : this.list());
      } catch (error) {
        await this.recover(error);
      }
    }
  }

  private async list(): Promise<void> {
    const { client, timings, signal, now, stretch } = this.context;
    this.listTime = now();

    this.step = "discover";
    const proof = this.progress.known ? timings.removal : timings.absence;
    const path = await (this.absent
      ? discover(client, this.resource)
      : discoverWithRetries(client, this.resource, proof, signal));
    if (path === undefined) {
      if (!this.absent) await this.sink.replace([]);
      this.absent = true;
      this.markSynced(this.listTime, false);
      this.backOff.reset();
      await pause(timings.rediscovery + (stretch?.() ?? 0), signal);
      return;
    }

    this.step = "list";
    this.absent = false;
    const { items, position } = await list(
      client,
      { path, fieldSelector: this.resource.fieldSelector, labelSelector: this.resource.labelSelector },
      this.sink.project,
    );
    await this.sink.replace(items);
    this.position = position;
    this.isJustListed = true;
  }

  /** A quiet watch looks like a dead one until the server ends it on time, so none lasts long. */
  private async watch(from: Position): Promise<void> {
    const { client, timings, now } = this.context;
    const time = now();
    const start = performance.now();
    const stretch = time < this.noStretchUntil ? 0 : (this.context.stretch?.() ?? 0);
    const duration = timings.watch + stretch;

    this.step = "watch";
    const batches = await watch(client, from, timings.watch, stretch);
    // The list counts only once a watch has opened. Otherwise RBAC without "watch" would flap to CURRENT.
    if (this.isJustListed) this.markSynced(this.listTime, true);

    let busy = 0;
    try {
      for await (const events of batches) {
        const received = performance.now();
        await this.feed(events, from);
        busy += performance.now() - received;
      }
      if (performance.now() - start < duration - timings.watch * 0.1) throw new CutShortError();
    } catch (error) {
      if (stretch > 0 && performance.now() - start > timings.watch)
        this.noStretchUntil = now() + NO_STRETCH_FOR;
      throw error;
    }
    // Time spent in the sink is subtracted: the server may have been waiting for us, with events still unsent.
    this.markSynced(time + Math.max(0, duration - Math.ceil(busy)), true);
    this.backOff.reset();
  }

  private async feed(events: readonly WatchEvent[], collection: Collection): Promise<void> {
    for (const { deleted, objects } of inRuns(events)) {
      const items = objects.map(this.sink.project);
      await (deleted ? this.sink.remove(items) : this.sink.put(items));
    }
    const last = events.at(-1);
    if (last) this.position = positionAfter(collection, last.object);
  }

  private markSynced(time: number, served: boolean): void {
    if (this.errors.reset() || this.progress.known?.served !== served) {
      const name = fullName(this.resource);
      this.context.log.info({}, served ? `watching ${name}` : `${name} is not installed`);
    }
    this.isJustListed = false;
    this.progress = { known: { time, listTime: this.listTime, served } };
    this.context.onProgress?.();
  }

  private async recover(error: unknown): Promise<void> {
    const { log, signal, onProgress } = this.context;
    if (signal.aborted) return;

    // After other errors, list again. If etcd was restored from a backup, a watch from our version stays silent.
    const resumable = error instanceof CutShortError || hasStatus(error, 401, 403, 429);
    if (!resumable) this.position = undefined;

    if (hasStatus(error, 410)) {
      log.info({}, `the ${this.step} of ${fullName(this.resource)} has expired; listing again`);
    } else {
      const described = describeError(error, this.step, this.resource);
      const cause = error instanceof KubeError ? error.cause : error;
      this.errors.write(cause ? { cause: messageOf(cause) } : {}, described.message);
      this.progress = { ...this.progress, error: described };
      onProgress?.();
    }
    await pause(this.backOff.next() + retryAfterOf(error), signal);
  }
}

class CutShortError extends KubeError {
  override readonly message = "the API server ended the watch early";
}

/** Groups neighbours that are all deletions or all not, which keeps their order. */
function inRuns(events: readonly WatchEvent[]): { deleted: boolean; objects: JsonObject[] }[] {
  const runs: ReturnType<typeof inRuns> = [];
  for (const { type, object } of events) {
    if (type === "BOOKMARK") continue;
    const deleted = type === "DELETED";
    const last = runs.at(-1);
    if (last?.deleted === deleted) last.objects.push(object);
    else runs.push({ deleted, objects: [object] });
  }
  return runs;
}
