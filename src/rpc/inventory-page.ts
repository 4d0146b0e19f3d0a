// A page of GetInventory: clusters, each with its quotas.
import { entries, entriesByInventory, type Entry } from "../fleet/inventory/entries.js";
import { ClusterSchema } from "../gen/quorate/v1/inventory_pb.js";
import { QuotaSchema, type Quota } from "../gen/quorate/v1/quota_pb.js";
import type { Key } from "../model/records.js";
import { inventoryOf } from "../model/scope.js";
import type { Work } from "../model/work.js";
import { isRead } from "../quota/clusters/clusters.js";
import { quotas } from "../quota/validity/quotas.js";
import { PAGE_BYTES, sizeOf, takingSome, type Page } from "./reading.js";
import type { Wire } from "./wire/fields.js";
import { showQuota } from "./wire/quotas.js";

/**
 * A cluster is on one page with all its quotas, unless they are too many for any page. The rest then follow on the next
 * pages, without the cluster, and the token has the last quota's name and uid after the cluster's key.
 */
export function* inventoryPage(
  page: Page,
  inventory: string,
  matches: (entry: Entry) => boolean,
  show: (entry: Entry) => Wire<typeof ClusterSchema>,
) {
  const { state, after } = page;
  const [from, prefix] = inventory === "" ? [entries, []] : [entriesByInventory, [inventory]];
  const keyOf = (entry: Entry): Key => [...prefix, ...entries.key(entry)];
  const answer = { clusters: [] as Wire<typeof ClusterSchema>[], quotas: [] as Quota[] };
  let room = PAGE_BYTES;
  let last: Key | undefined;

  /** False if the page is full. */
  function* add(entry: Entry, afterQuota?: Key): Work<boolean> {
    if (answer.clusters.length === page.size) return false;
    const clusters = afterQuota ? [] : [show(entry)];
    for (const cluster of clusters) room -= sizeOf(ClusterSchema, cluster);
    const all = isRead(entry.sync)
      ? state.scan(quotas, [entry.cluster], afterQuota && [entry.cluster, ...afterQuota])
      : [];
    const { items, bytes, cutAfter } = yield* takingSome(
      all,
      Infinity,
      QuotaSchema,
      (quota) => showQuota(quota, entry.name, state),
      room,
    );
    room -= bytes;
    if (last && (cutAfter || room < 0)) return false;
    answer.clusters.push(...clusters);
    for (const item of items) answer.quotas.push(item);
    last = [...keyOf(entry), ...(cutAfter ? [cutAfter.name, cutAfter.uid] : [])];
    return !cutAfter;
  }

  const [afterEntry, afterQuota] = [after?.slice(0, prefix.length + 1), after?.slice(prefix.length + 1)];
  const unfinished = afterEntry && afterQuota?.length ? state.get(entries, afterEntry.slice(-1)) : undefined;
  const isListed =
    unfinished && (inventory === "" || inventoryOf(unfinished.name) === inventory) && matches(unfinished);
  if (isListed && !(yield* add(unfinished, afterQuota))) return { ...answer, ...page.endingAt(last) };
  for (const entry of state.scan(from, prefix, afterEntry))
    if (matches(entry) && !(yield* add(entry))) return { ...answer, ...page.endingAt(last) };
  return { ...answer, ...page.endingAt(undefined) };
}
