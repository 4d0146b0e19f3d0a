import type { Message } from "@bufbuild/protobuf";
import { hasReason } from "./error.js";

/** The fields that matter here, of those that a request or an answer may have. */
type Request = Message & { atLeast?: string; pageToken?: string; dryRun?: boolean };
type Answer = Message & { cursor?: string };

interface Attempt {
  readonly request: Request;
  answered(answer: Answer): void;
  /** Whether it failed only because of the cursor that was added, which is now dropped. */
  recovers(error: unknown): boolean;
}

/**
 * Sends the last answer's cursor as `at_least`, so that no replica answers from an older state. Cursors cannot be
 * compared, so we keep one only from an answer that is sure to be no older than the one we have.
 */
export class Freshness {
  #cursor = "";

  prepare(request: Request): Attempt {
    // Leave alone a request with its own cursor or a page token, and a dry run, whose cursor may be behind.
    if (request.atLeast || request.pageToken || request.dryRun)
      return { request, answered: () => undefined, recovers: () => false };
    const isRead = request.atLeast !== undefined;
    const known = this.#cursor;
    return {
      request: isRead ? { ...request, atLeast: known } : request,
      answered: ({ cursor = "" }) => {
        if (!isRead || this.#cursor === known) this.#cursor = cursor;
      },
      recovers: (error) => {
        if (!isRead || known === "" || !hasReason(error, "CURSOR_OUT_OF_RANGE")) return false;
        // The service has started a new history, so there is nothing left to keep up with.
        if (this.#cursor === known) this.#cursor = "";
        return true;
      },
    };
  }
}
