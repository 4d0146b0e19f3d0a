import { setTimeout } from "node:timers/promises";
import { messageOf, Refusal } from "../model/refusal.js";
import { sameCursor, type Cursor } from "./cursor.js";
import type { Store, StoredCommit } from "./store.js";

const TIMEOUT_MS = 1000;
const PAUSE_MS = 10;

/**
 * Appends at most once, and says whether the commits are in the store, even if a reply gets lost.
 *
 * An append without a reply may have landed or may still be on its way. So it is sent again until the
 * head has moved. Every copy names the same head, so at most one lands, and none can land afterwards.
 * If this throws, one still may.
 */
export async function appendOnce(
  store: Store,
  after: Cursor,
  commits: readonly StoredCommit[],
  isOverdue = false,
): Promise<boolean> {
  const deadline = performance.now() + TIMEOUT_MS;
  const [first] = commits;
  for (let attempt = 0; ; attempt++) {
    try {
      if (await store.append(after, commits, isOverdue)) return true;
      if (attempt === 0 || !first || (await isPlaceTaken(store, after, first))) return false;
      throw new Error("it does not say whether the write took place");
    } catch (error) {
      if (attempt > 0 && performance.now() > deadline) throw storeUnavailable(error);
      await setTimeout(attempt * PAUSE_MS);
    }
  }
}

/** Whether another commit followed `after`. A refusal does not prove it: it may just be another replica's turn. */
async function isPlaceTaken(store: Store, after: Cursor, ours: StoredCommit): Promise<boolean> {
  const later = await store.read(after);
  if (typeof later === "string") return later === "unknown";
  return later[0] !== undefined && !sameCursor(later[0].cursor, ours.cursor);
}

export function storeUnavailable(cause: unknown): Refusal {
  return new Refusal(
    "STORE_UNAVAILABLE",
    `the store is unavailable (${messageOf(cause)}); repeat the same call`,
  );
}
