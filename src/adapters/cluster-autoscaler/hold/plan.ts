// Chooses an option, and works out what to reserve and publish so that the autoscaler adds no more than that.
import { equal } from "../../../model/equal.js";
import { selects, type Requirement, type Selector } from "../../../model/selector.js";
import { maySpreadTo, type Expansion } from "./options.js";

export interface Plan {
  readonly option: Expansion;
  /** The groups that its nodes may go to, its own among them. The slots count against the quotas of all. */
  readonly open: readonly Expansion[];
  /** Similar groups that have too little room, and must be kept out of the balancing. */
  readonly excluded: readonly Expansion[];
  /** The most nodes to hold. */
  readonly count: number;
  /** Whether trim quotas must be published to keep the autoscaler to `count` and to the `open` groups. */
  readonly needsTrim: boolean;
}

export interface Facts {
  /** Best first. */
  readonly tiers: readonly (readonly Expansion[])[];
  readonly roomOf: (option: Expansion) => number;
  readonly canTrim: boolean;
  /** Whether a group has lately been scaled up on its own. */
  readonly hadShare: (option: Expansion) => boolean;
}

/** Undefined if nothing fits. */
export function plan({ tiers, roomOf, canTrim, hadShare }: Facts): Plan | undefined {
  const isUsable = (option: Expansion) => roomOf(option) >= (canTrim ? 1 : option.count);
  const tier = tiers.find((options) => options.some(isUsable)) ?? [];
  const best = tier.find(isUsable);
  if (!best) return undefined;
  const similar = tiers.flat().filter((other) => maySpreadTo(best, other));
  if (!canTrim) {
    const open = similar.filter((other) => roomOf(other) >= best.count);
    return { option: best, open, excluded: [], count: best.count, needsTrim: false };
  }

  const peers = similar.filter((other) => tier.includes(other) && isUsable(other));
  const fitting = Math.min(best.count, Math.max(...peers.map(roomOf)));
  // If zone a has room for 1 and zone b for 10, scale up a alone first. Otherwise b would get every node.
  const tight = peers.find((peer) => roomOf(peer) < fitting && !hadShare(peer));
  if (tight) return onlyFor(tight, [tight], similar, Math.ceil(fitting / peers.length), roomOf(tight));
  const open = similar.filter((other) => roomOf(other) >= fitting);
  const option = peers.find((peer) => open.includes(peer)) ?? best;
  return onlyFor(option, open, similar, option.count, fitting);
}

/** Keeps to one group. Used when each has room, but a slot that counts against all their quotas does not fit. */
export function withoutBalancing({ option, open, excluded, count }: Plan, canTrim: boolean): Plan {
  if (!canTrim) return { option, open: [option], excluded, count, needsTrim: false };
  return onlyFor(option, [option], [...open, ...excluded], count, 0);
}

function onlyFor(
  option: Expansion,
  chosen: readonly Expansion[],
  similar: readonly Expansion[],
  count: number,
  room: number,
): Plan {
  // No quota can shut out a group that has the same labels as a chosen one.
  const isOpen = (group: Expansion) => chosen.some((each) => isSelected(exactly(group, similar), each));
  const excluded = similar.filter((group) => !isOpen(group));
  const needsTrim = excluded.length > 0 || Math.min(count, room) < option.count;
  return { option, open: similar.filter(isOpen), excluded, count, needsTrim };
}

export interface Selectors {
  readonly selector: Selector;
  readonly excluded: readonly Selector[];
}

export function selectorsOf({ open, excluded }: Plan): Selectors {
  const all = [...open, ...excluded];
  const [first = [], ...others] = all.map((group) => exactly(group, all));
  return {
    selector: first.filter((term) => others.every((other) => other.some((each) => equal(each, term)))),
    excluded: excluded.map((group) => exactly(group, all)),
  };
}

/** Selects one group's nodes, and as few of the others' as its labels allow. */
function exactly({ node }: Expansion, among: readonly Expansion[]): Selector {
  const labels = new Map(Object.entries(node.labels));
  const keys = new Set(among.flatMap((each) => Object.keys(each.node.labels)));
  for (const { key } of node.undecidedLabels) keys.delete(key);
  return Array.from(keys, (key): Requirement => {
    const value = labels.get(key);
    return value === undefined
      ? { key, operator: "DoesNotExist", values: [] }
      : { key, operator: "In", values: [value] };
  });
}

export function isSelected(selector: Selector, { node }: Pick<Expansion, "node">): boolean {
  return selects(selector, new Map(Object.entries(node.labels)));
}
