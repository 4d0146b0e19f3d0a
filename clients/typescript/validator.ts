import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { ValidatorService, type Review } from "../../src/gen/quorate/v1/validator_pb.js";
import type { BackOff } from "./back-off.js";
import type { Connection } from "./connection.js";
import { hasReason, isTransient, QuorateError } from "./error.js";
import { checkOptions } from "./names.js";

const { registerValidator, watchReviews, reportVerdict } = ValidatorService.method;

/** Longer than any back-off, so that after a restart of the service the higher revision is back first. */
const STANDBY_MS = 5000;

export interface Judgement {
  readonly valid: boolean;
  /** CamelCase, for programs. */
  readonly reason?: string;
  readonly message?: string;
}

export type ValidatorStatus = "connecting" | "active" | "standby" | "stopped";

export interface ValidatorOptions {
  readonly name: string;
  /** One cluster, "namespace/*" or "*". The client's cluster when left out. */
  readonly cluster?: string;
  /** Raise it whenever `judge` changes. While a higher one is registered, this one stands by. */
  readonly revision?: number;
  readonly mayRevoke?: boolean;
  /** It judges FleetQuotas too, whose reviews have the cluster "*". Needs `cluster: "*"`. */
  readonly fleetQuotas?: boolean;
  /** Called for one review at a time. If it throws, the generation stays pending and it is asked again. */
  readonly judge: (review: Review, signal: AbortSignal) => Judgement | Promise<Judgement>;
  readonly onStatus?: (status: ValidatorStatus) => void;
  /** Told of each failure that the validator goes on after. By default they are process warnings. */
  readonly onError?: (error: unknown) => void;
}

/** A reporting validator that stays registered and answers its reviews, through every outage. */
export class RunningValidator {
  /** Settles when it stops. It rejects if the service refuses it for good, as for a name that is taken. */
  readonly done: Promise<void>;
  readonly #stopping = new AbortController();
  readonly #backOff: BackOff;
  readonly #identity: { cluster: string; revision: number };
  #status: ValidatorStatus = "connecting";

  constructor(
    private readonly connection: Connection,
    private readonly options: ValidatorOptions & { readonly cluster: string },
  ) {
    checkOptions("runValidator", options, {
      ...{ name: true, cluster: true, revision: true, mayRevoke: true, fleetQuotas: true },
      ...{ judge: true, onStatus: true, onError: true },
    });
    this.#backOff = connection.backOff();
    this.#identity = { cluster: options.cluster, revision: options.revision ?? 0 };
    const abort = () => this.#stopping.abort();
    connection.closed.addEventListener("abort", abort, { signal: this.#stopping.signal });
    this.done = this.#run(this.#stopping.signal).finally(() => {
      abort();
      this.#become("stopped");
    });
  }

  get status(): ValidatorStatus {
    return this.#status;
  }

  /** It stays registered, so edits wait for its next run. `unregisterValidator` removes it. */
  stop(): Promise<void> {
    this.#stopping.abort();
    return this.done;
  }

  async #run(signal: AbortSignal): Promise<void> {
    for (;;) {
      let failure: QuorateError | undefined;
      try {
        if (this.#status === "standby") await this.#standBy(signal);
        await this.#register(false, signal);
        await this.#answerReviews(signal);
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof QuorateError) failure = error;
        if (hasReason(error, "REVISION_SUPERSEDED")) this.#become("standby");
        else if (
          isTransient(error) ||
          hasReason(error, "VALIDATOR_NOT_FOUND", "REVISION_NOT_REGISTERED", "ACCESS_CHANGED")
        ) {
          if (this.#status === "active") this.#become("connecting");
          this.#warn(error);
        } else throw error;
      }
      await this.connection.pause(this.#backOff.next(failure), signal);
    }
  }

  /** Returns once the name has been free for a while. Until then each try fails, as superseded. */
  async #standBy(signal: AbortSignal): Promise<void> {
    await this.#register(true, signal);
    await this.connection.pause(STANDBY_MS, signal);
  }

  async #register(dryRun: boolean, signal: AbortSignal): Promise<void> {
    const { name, mayRevoke, fleetQuotas } = this.options;
    const kind = { case: "reporting", value: {} } as const;
    const validator = { ...this.#identity, name, mayRevoke, fleetQuotas, kind };
    await this.connection.call(registerValidator, () => ({ validator, dryRun }), { signal });
  }

  /** Returns early if `judge` has failed, because a new stream sends again all that is still awaited. */
  async #answerReviews(signal: AbortSignal): Promise<void> {
    const request = { ...this.#identity, validator: this.options.name };
    let failed = false;
    for await (const { review } of this.connection.stream(watchReviews, request, signal)) {
      this.#become("active");
      if (review) failed = !(await this.#answer(review, signal)) || failed;
      else if (failed) return;
      else this.#backOff.reset();
    }
  }

  async #answer(review: Review, signal: AbortSignal): Promise<boolean> {
    let judgement: Judgement;
    try {
      judgement = await unlessAborted(this.options.judge(review, signal), signal);
      // A verdict is final, so a forgotten `return` or `valid` must not pass for one.
      if (typeof (judgement as Partial<Judgement> | undefined)?.valid !== "boolean") {
        throw new TypeError("judge must return { valid: true } or { valid: false, message }");
      }
    } catch (error) {
      if (!signal.aborted) this.#warn(error);
      return false;
    }

    const { cluster, quota, uid, generation } = review;
    const report = {
      ...{ cluster, quota, uid, generation },
      validator: this.options.name,
      revision: this.#identity.revision,
      validity: judgement.valid ? Validity.VALID : Validity.INVALID,
      reason: judgement.reason?.slice(0, 253),
      message: judgement.message?.slice(0, 4096),
    };
    await this.connection
      .call(reportVerdict, () => report, { signal })
      .catch((error: unknown) => {
        // Another copy of us was first, or there is nothing left to judge.
        const moot = ["VERDICT_FINAL", "QUOTA_NOT_FOUND", "GENERATION_NOT_FOUND", "CLUSTER_NOT_FOUND"];
        if (!hasReason(error, ...moot)) throw error;
      });
    return true;
  }

  #become(status: ValidatorStatus): void {
    if (status === this.#status) return;
    this.#status = status;
    this.options.onStatus?.(status);
  }

  #warn(error: unknown): void {
    if (this.options.onError) this.options.onError(error);
    else process.emitWarning(`validator ${this.options.name}: ${String(error)}`, "QuorateWarning");
  }
}

/** So that a judge that ignores its signal cannot block `stop`. */
function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
