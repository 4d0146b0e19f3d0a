// An API server that has lost its etcd goes on serving watches from its cache, and ends them on time. So a watch
// proves nothing until a read has reached storage too.
import type { SourceError } from "../model/problem.js";
import { messageOf } from "../model/refusal.js";
import { BackOff } from "../runtime/back-off.js";
import { LogOnce } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import type { InformerContext } from "./informer.js";
import { causeOf, hasStatus, retryAfterOf } from "./kube-error.js";
import { list } from "./list-watch.js";
import { describeError } from "./read-error.js";

/**
 * A list without a resourceVersion asks etcd for its revision, even when the watch cache then answers it. This one
 * is always empty, and takes no right but the one to list nodes. /readyz would also fail for causes that do no harm.
 */
const NO_NODE = { path: "/api/v1/nodes", fieldSelector: "metadata.name=quorate-storage-probe" };

export interface StorageProof {
  /** Given that a watch was served until `time`, up to when it is known to have had storage behind it. */
  backedUntil(time: number): number;
  readonly error?: SourceError | undefined;
}

export class StorageProbe implements StorageProof {
  error: SourceError | undefined;
  #reached = 0;
  /** The last time that storage was reached before its latest outage, and the first time after. */
  #outage = { from: 0, until: 0 };

  constructor(private readonly context: InformerContext) {}

  backedUntil(time: number): number {
    return Math.min(time, time < this.#outage.until ? this.#outage.from : this.#reached);
  }

  /** The informers begin with lists, which reach storage themselves, so the first probe can wait. */
  async run(): Promise<void> {
    const { client, timings, log, signal, now, onProgress } = this.context;
    const backOff = new BackOff(timings);
    const errors = new LogOnce(log);
    for (let wait = timings.watch; await pause(wait, signal);) {
      const time = now();
      try {
        await list(client, NO_NODE, () => undefined);
        if (this.error) this.#outage = { from: this.#reached, until: now() };
        [this.#reached, this.error, wait] = [time, undefined, timings.watch];
        backOff.reset();
        errors.reset();
      } catch (error) {
        if (signal.aborted) return;
        this.error = describe(error);
        errors.write(causeOf(error), this.error.message);
        wait = backOff.next() + retryAfterOf(error);
      }
      onProgress?.();
    }
  }
}

function describe(error: unknown): SourceError {
  if (hasStatus(error, 401, 403))
    return describeError(error, "list", { group: "", versions: [], plural: "nodes" });
  return { message: `cannot read from the API server's storage: ${messageOf(error)}`, permanent: false };
}
