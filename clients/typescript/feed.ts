import type { MessageInitShape } from "@bufbuild/protobuf";
import { FeedService, type Change, type WatchRequestSchema } from "../../src/gen/quorate/v1/feed_pb.js";
import type { Connection } from "./connection.js";
import { hasReason, isTransient, type QuorateError } from "./error.js";
import { checkFields, checkOptions } from "./names.js";

/** Changes that belong together. Apply them all, and then `cursor` is the place to resume from. */
export interface Update {
  /** Empty in a bookmark, which only moves the cursor on. */
  readonly changes: readonly Change[];
  readonly cursor: string;
  /** These changes are the whole present state: forget whatever you had before them. */
  readonly reset: boolean;
}

export interface WatchOptions {
  /** Ends the iteration. */
  readonly signal?: AbortSignal;
  /**
   * Told of each failure that the watch goes on after: a lost connection, or a cursor that is out of
   * range. To give up instead, throw.
   */
  readonly onRetry?: (error: QuorateError) => void;
}

export async function* watch(
  connection: Connection,
  request: MessageInitShape<typeof WatchRequestSchema>,
  options: WatchOptions,
): AsyncGenerator<Update> {
  checkFields(FeedService.method.watch.input, request);
  checkOptions("watch", options, { signal: true, onRetry: true });
  const { signal = connection.closed, onRetry } = options;
  const backOff = connection.backOff();
  let { cursor = "", changesOnly = false } = request;
  while (!signal.aborted && !connection.closed.aborted) {
    // After a reconnect, changes since the last cursor are sent again. So buffer them until a cursor arrives.
    let changes: Change[] = [];
    let reset = cursor === "" && !changesOnly;
    try {
      const next = { ...request, cursor, changesOnly: changesOnly && cursor === "" } as typeof request;
      for await (const message of connection.stream(FeedService.method.watch, next, signal)) {
        changes.push(...message.changes);
        if (message.cursor === "") continue;
        ({ cursor } = message);
        backOff.reset();
        yield { changes, cursor, reset };
        [changes, reset] = [[], false];
      }
    } catch (error) {
      if (hasReason(error, "CURSOR_OUT_OF_RANGE", "ACCESS_CHANGED")) [cursor, changesOnly] = ["", false];
      else if (!isTransient(error)) throw error;
      onRetry?.(error as QuorateError);
      await connection.pause(backOff.next(error as QuorateError), signal);
    }
  }
}
