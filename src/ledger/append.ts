import { setTimeout } from "node:timers/promises";
import { messageOf, Refusal } from "../model/refusal.js";
import type { Cursor } from "./cursor.js";
import type { Store, StoredCommit } from "./store.js";

const PATIENCE_MS = 1000;
const PAUSE_MS = 10;

/**
 * Appends at most once, and says whether the commits are in the store, even if a reply gets lost.
 *
 * An append without a reply may have landed or may still be on its way. Sending it again closes the
 * question: both name the same head, so only one can land, and after the second has been answered
 * neither can land any more. The store knows by the commits' ids whether the first did.
 */
export async function appendOnce(
  store: Store,
  after: Cursor,
  commits: readonly StoredCommit[],
): Promise<boolean> {
  const deadline = performance.now() + PATIENCE_MS;
  const last = commits.at(-1);
  for (let attempt = 0; ; attempt++) {
    try {
      if (await store.append(after, commits)) return true;
      if (attempt === 0 || !last || (await store.locate(last.cursor)) === "unknown") return false;
      throw new Error("the history no longer says whether the write took place");
    } catch (error) {
      if (attempt > 0 && performance.now() > deadline) throw storeUnavailable(error);
      await setTimeout(attempt * PAUSE_MS);
    }
  }
}

export function storeUnavailable(cause: unknown): Refusal {
  return new Refusal(
    "STORE_UNAVAILABLE",
    `the store is unavailable (${messageOf(cause)}); repeat the same call`,
  );
}
