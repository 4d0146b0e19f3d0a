import { setImmediate } from "node:timers/promises";
import { toBinary } from "@bufbuild/protobuf";
import { LRUCache } from "lru-cache";
import { ChangeSchema, type Change, type FeedService } from "../../gen/quorate/v1/feed_pb.js";
import type { Commit } from "../../ledger/commit.js";
import { formatCursor, parseCursor } from "../../ledger/cursor.js";
import { Follower } from "../../ledger/follow.js";
import type { Replica } from "../../ledger/replica.js";
import { invalid } from "../../model/refusal.js";
import { FeedFilter } from "../feed-filter.js";
import { HEARTBEAT, type Handlers } from "../handler.js";

const MESSAGE_BYTES = 256 * 1024;
const PASSED_OVER_IN_A_TURN = 2000;

interface Message {
  readonly changes: Change[];
  readonly cursor?: string;
  /** The size of its changes. It is no field of the response, so it is not sent. */
  readonly bytes: number;
}

export function feedService(replica: Replica): Handlers<typeof FeedService> {
  /** The latest commits' messages, so that readers with one filter share the work of making and encoding each. */
  const shared = new LRUCache<string, Message>({
    max: 128,
    maxSize: 8 * MESSAGE_BYTES,
    sizeCalculation: ({ bytes }) => bytes + 1,
  });

  function* messagesFor(commit: Commit, filter: FeedFilter): Iterable<Message> {
    const cursor = formatCursor(commit.cursor);
    const key = filter.key && cursor + filter.key;
    const known = key && shared.get(key);
    let isFirst = true;
    for (const message of known ? [known] : inMessages(filter.changes(commit), cursor)) {
      if (key && !known && isFirst && message.cursor) shared.set(key, message);
      isFirst = false;
      if (message.changes.length > 0) yield message;
    }
  }

  return {
    async *watch(request, { signal, visibility }) {
      const filter = new FeedFilter(request, visibility);
      const resumed = request.cursor === "" ? undefined : parseCursor(request.cursor, "cursor");
      if (resumed && request.changesOnly)
        throw invalid("changes_only", "starts from now, so it takes no cursor");
      const follower = resumed ? await Follower.resume(replica, resumed) : new Follower(replica);

      const present = resumed || request.changesOnly ? undefined : replica.state;
      await filter.startAt(replica, follower.cursor);
      if (present) await visibility.lookAt(filter.scopesOfPresent(present));
      const changes = present ? filter.present(present, replica.now()) : [];
      for (const message of inMessages(changes, formatCursor(follower.cursor))) {
        if (message.cursor || message.changes.length > 0) yield message;
        // Other calls get their turn, however large the state or a commit is.
        if (!message.cursor) await setImmediate();
      }

      let bookmarkTime = performance.now() + HEARTBEAT;
      while (!signal.aborted) {
        for (const commit of await follower.next(bookmarkTime - performance.now(), signal)) {
          if (!filter.key) await visibility.lookAt(filter.scopesOfChanges(commit));
          for (const message of messagesFor(commit, filter)) {
            yield message;
            if (!message.cursor) await setImmediate();
            bookmarkTime = performance.now() + HEARTBEAT;
          }
        }
        if (performance.now() >= bookmarkTime) {
          yield { cursor: formatCursor(follower.cursor) };
          bookmarkTime = performance.now() + HEARTBEAT;
        }
      }
    },
  };
}

/** Bounded messages, of which the last has the cursor. */
function* inMessages(all: Iterable<Change | undefined>, cursor: string): Iterable<Message> {
  let changes: Change[] = [];
  let [bytes, passedOver] = [0, 0];
  for (const change of all) {
    const size = change ? toBinary(ChangeSchema, change).length : 0;
    if (passedOver === PASSED_OVER_IN_A_TURN || (changes.length > 0 && bytes + size > MESSAGE_BYTES)) {
      yield { changes, bytes };
      [changes, bytes, passedOver] = [[], 0, 0];
    }
    if (change) changes.push(change);
    else passedOver++;
    bytes += size;
  }
  yield { changes, cursor, bytes };
}
