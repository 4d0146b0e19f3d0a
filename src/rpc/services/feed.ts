import { setImmediate } from "node:timers/promises";
import { toBinary } from "@bufbuild/protobuf";
import { ChangeSchema, type Change, type FeedService } from "../../gen/quorate/v1/feed_pb.js";
import { formatCursor, parseCursor } from "../../ledger/cursor.js";
import { Follower } from "../../ledger/follow.js";
import type { Replica } from "../../ledger/replica.js";
import { invalid } from "../../model/refusal.js";
import { FeedFilter } from "../feed-filter.js";
import { HEARTBEAT, type Handlers } from "../handler.js";

const MESSAGE_BYTES = 256 * 1024;

export function feedService(replica: Replica): Handlers<typeof FeedService> {
  return {
    async *watch(request, { signal, sight }) {
      const filter = new FeedFilter(request, sight);
      const resumed = request.cursor === "" ? undefined : parseCursor(request.cursor, "cursor");
      if (resumed && request.changesOnly)
        throw invalid("changes_only", "starts from now, so it takes no cursor");
      const follower = resumed ? await Follower.resume(replica, resumed) : new Follower(replica);

      const present = resumed || request.changesOnly ? undefined : replica.state;
      if (present) await sight.lookAt(filter.scopesOfPresent(present));
      const last = yield* allButLastMessage(present ? filter.present(present, replica.now()) : []);
      yield { changes: last, cursor: formatCursor(follower.cursor) };

      let bookmarkTime = performance.now() + HEARTBEAT;
      while (!signal.aborted) {
        for (const commit of await follower.next(bookmarkTime - performance.now(), signal)) {
          await sight.lookAt(filter.scopesOfChanges(commit));
          const changes = yield* allButLastMessage(filter.changes(commit));
          if (changes.length === 0) continue;
          yield { changes, cursor: formatCursor(commit.cursor) };
          bookmarkTime = performance.now() + HEARTBEAT;
        }
        if (performance.now() >= bookmarkTime) {
          yield { cursor: formatCursor(follower.cursor) };
          bookmarkTime = performance.now() + HEARTBEAT;
        }
      }
    },
  };
}

/** Sends changes in bounded messages. It returns those of the last, which is the one to carry the cursor. */
async function* allButLastMessage(all: Iterable<Change>): AsyncGenerator<{ changes: Change[] }, Change[]> {
  let changes: Change[] = [];
  let bytes = 0;
  for (const change of all) {
    const size = toBinary(ChangeSchema, change).length;
    if (changes.length > 0 && bytes + size > MESSAGE_BYTES) {
      yield { changes };
      [changes, bytes] = [[], 0];
      // Other calls get their turn, however large the state is.
      await setImmediate();
    }
    changes.push(change);
    bytes += size;
  }
  return changes;
}
