import { STATUS_CODES } from "node:http";
import { Field } from "../kube/fields.js";
import { SECOND } from "../model/limits.js";
import { messageOf } from "../model/refusal.js";

/** A wrong header must not silence a source for good. */
const LONGEST_RETRY_AFTER = 300 * SECOND;

/**
 * A call to the API server that failed. The message is the same each time that the same fault recurs,
 * so it can go into the ledger; whatever may vary is in `cause`, for the log.
 */
export class KubeError extends Error {
  override readonly name: string = "KubeError";
}

/** The API server's own "no", as an HTTP status or as the last event of a watch. */
export class StatusError extends KubeError {
  override readonly name = "StatusError";
  /** How long the server asked us to stay away, in milliseconds. */
  readonly retryAfter: number;

  /** `status` is a Kubernetes Status, if the answer had one. */
  constructor(
    readonly code: number,
    status: unknown,
    retryAfterHeader = "",
  ) {
    const body = new Field(status);
    super(`the API server answered ${code} ${STATUS_CODES[code] ?? "(unknown)"}`, {
      cause: body.at("message").text(),
    });
    const asked = parseRetryAfter(retryAfterHeader || body.at("details").at("retryAfterSeconds").text());
    this.retryAfter = Math.min(asked, LONGEST_RETRY_AFTER);
  }
}

export function hasStatus(error: unknown, ...codes: number[]): error is StatusError {
  return error instanceof StatusError && codes.includes(error.code);
}

/** For a `catch`: gives undefined if the API server answered with one of these codes, and throws any other error. */
export function ignoreStatus(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...codes)) throw error;
  };
}

/** The wait that the API server asked for with Retry-After, in milliseconds, or else zero. */
export function retryAfterOf(error: unknown): number {
  return error instanceof StatusError ? error.retryAfter : 0;
}

/** The fields of a log line about a failed call. */
export function causeOf(error: unknown): object {
  return error instanceof KubeError && error.cause ? { cause: messageOf(error.cause) } : {};
}

/** Uses the error code, such as ECONNREFUSED, because the message may contain an address that keeps changing. */
export function connectionError(cause: unknown, isConfidential = false): KubeError {
  if (cause instanceof KubeError) return cause;
  const code = new Field(cause).at("code").text() || "unknown cause";
  return new KubeError(`the connection to the API server failed (${code})`, isConfidential ? {} : { cause });
}

/** Seconds, or a date. */
function parseRetryAfter(text: string): number {
  const wait = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return wait > 0 ? wait : 0;
}
