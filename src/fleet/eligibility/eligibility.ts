// The clusters that meet a scheduler's requirements, best first.
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { selects, type Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import type { Work } from "../../model/work.js";
import { requireHubRead } from "../../quota/clusters/clusters.js";
import { costOfAsk } from "../../quota/prices/cost.js";
import type { Ask } from "../../quota/reservations/reservations.js";
import { entriesIn, onlySet, type Entry } from "../inventory/entries.js";
import { amountOfProperty } from "./properties.js";
import { reasonsAgainst, type Requirements } from "./requirements.js";

const ID_PROPERTIES = ["cluster.clusterset.k8s.io", "id.k8s.io"];

export type Order = { readonly descending: boolean } & (
  | { readonly by: "property"; readonly name: string }
  | { readonly by: "room" | "cost" }
  | { readonly by: "matching"; readonly selector: Selector }
);

export interface Query extends Requirements {
  readonly inventory: string;
  readonly order: readonly Order[];
  /** The names that the caller uses now. */
  readonly current: ReadonlySet<string>;
  readonly explain: boolean;
  /** The most clusters to return. */
  readonly limit: number;
}

export interface Eligible {
  readonly entry: Entry;
  /** Undefined if no quota limits the nodes, or none were asked for. */
  readonly room: bigint | undefined;
}

export interface Excluded {
  readonly name: string;
  readonly reasons: readonly Problem[];
}

/** `excluded` is sorted by name, and empty unless the query has `explain`. */
export function* eligibleClusters(
  view: View,
  query: Query,
  now: number,
  isVisible: (name: string) => boolean,
): Work<{ eligible: Eligible[]; eligibleCount: number; excluded: Excluded[]; excludedCount: number }> {
  requireHubRead(view);
  const passed: Eligible[] = [];
  const explanations = new Map<Entry, () => Problem[]>();
  const candidates = entriesIn(view, query.inventory).filter(
    ({ name, sets }) => isVisible(name) && (query.set === "" || sets.includes(query.set)),
  );
  for (const entry of candidates) {
    const against = reasonsAgainst(view, entry, query, now);
    const step = against.next();
    if (step.done) passed.push({ entry, room: step.value });
    else explanations.set(entry, () => [step.value, ...against]);
    yield;
  }

  const offers = new Offers();
  const isNewOffer = ({ entry }: Eligible) => {
    const same = offers.add(entry);
    if (same) explanations.set(entry, () => [duplicateOf(same)]);
    return !same;
  };
  // Clusters that the caller already uses come first. If one has two names, the name in use is the one kept.
  const offered = [true, false].map((isCurrent) =>
    passed.filter((each) => query.current.has(each.entry.name) === isCurrent && isNewOffer(each)),
  );
  const eligible = offered.flatMap((some) => best(view, some, query)).slice(0, query.limit);
  const eligibleCount = offered.reduce((sum, { length }) => sum + length, 0);

  if (!query.explain) return { eligible, eligibleCount, excluded: [], excludedCount: 0 };
  const excluded: Excluded[] = [];
  for (const entry of candidates) {
    const reasons = excluded.length < query.limit ? explanations.get(entry)?.() : undefined;
    if (reasons) excluded.push({ name: entry.name, reasons });
    yield;
  }
  return { eligible, eligibleCount, excluded, excludedCount: explanations.size };
}

function duplicateOf({ name }: Entry): Problem {
  return { reason: "Duplicate", message: `the same cluster is offered as ${quote(name)}` };
}

/** Finds a cluster listed under two names: by its identity or, lacking that, by its id property within a ClusterSet. */
class Offers {
  readonly #byIdentity = new Map<string, Entry>();
  readonly #byId = new Map<string, Entry[]>();

  /** Returns the entry that was added earlier for the same cluster, if there is one. */
  add(entry: Entry): Entry | undefined {
    const id = idInSet(entry);
    if (id === "" && entry.identity === "") return undefined;
    const namesakes = this.#byId.get(id) ?? [];
    const same =
      this.#byIdentity.get(entry.identity) ??
      namesakes.find((other) => other.identity === "" || entry.identity === "");
    if (same) return same;
    if (entry.identity !== "") this.#byIdentity.set(entry.identity, entry);
    if (id !== "") this.#byId.set(id, [...namesakes, entry]);
    return undefined;
  }
}

function idInSet({ sets, properties }: Entry): string {
  const set = onlySet(sets);
  const id = set && ID_PROPERTIES.map((name) => properties.get(name)).find(Boolean);
  return id ? `${set}/${id}` : "";
}

/** The first few in order, without sorting the rest. Ties stay as they came, which is by name. */
function best(
  view: View,
  eligible: readonly Eligible[],
  { order: orders, limit, roomFor }: Query,
): Eligible[] {
  const ranked = (each: Eligible) => ({
    each,
    ranks: orders.map((order) => rankOf(view, each, order, roomFor)),
  });
  type Ranked = ReturnType<typeof ranked>;
  const compare = (a: Ranked, b: Ranked) => {
    for (let at = 0; at < orders.length; at++) {
      if (a.ranks[at] !== b.ranks[at]) return (a.ranks[at] ?? 0) < (b.ranks[at] ?? 0) ? -1 : 1;
    }
    return 0;
  };

  let kept: Ranked[] = [];
  let worst: Ranked | undefined;
  for (const each of eligible) {
    const next = ranked(each);
    if (worst && compare(next, worst) >= 0) continue;
    if (kept.push(next) < 2 * limit) continue;
    kept = kept.sort(compare).slice(0, limit);
    worst = kept.at(-1);
  }
  return kept
    .sort(compare)
    .slice(0, limit)
    .map(({ each }) => each);
}

/** The lowest comes first. */
function rankOf(view: View, { entry, room }: Eligible, order: Order, ask: Ask | undefined): bigint | number {
  const directed = (rank: bigint | number) => (order.descending ? -rank : rank);
  switch (order.by) {
    case "property": {
      const amount = amountOfProperty(entry.properties, order.name);
      return amount === undefined ? Infinity : directed(amount);
    }
    case "room":
      return directed(room ?? Infinity);
    case "cost": {
      const cost = ask && costOfAsk(view, entry.cluster, ask);
      return cost?.unpricedCount === 0 ? directed(cost.hourly) : Infinity;
    }
    case "matching":
      return directed(selects(order.selector, entry.labels) ? 1 : 2);
  }
}
