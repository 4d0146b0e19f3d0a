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
 * Keeps a read from being older than an earlier answer, on whichever replica. Cursors are opaque, so
 * one is taken only from an answer that cannot be older than the one that is known.
 */
export class Freshness {
  #cursor = "";

  prepare(request: Request): Attempt {
    // The caller's own cursor has the last word, a page token has one inside, and a dry run may be behind.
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
