// Decides, for each new machine, whether it fills a slot and which slots are evidence for it.
import { groupBy } from "../../model/grouping.js";
import { sum } from "../../model/quantity.js";
import type { Shape } from "../../model/shape.js";
import type { Charges, Headroom } from "../decision/headroom.js";
import type { Candidate, Newcomer } from "./candidates.js";
import { labelsInCommon, looksLike } from "./matching.js";
import { Pairing, type Options } from "./pairing.js";

export interface Outcome {
  readonly newcomer: Newcomer;
  /** The slot that it closes, if it closes one. */
  readonly place?: Candidate;
  readonly evidence: readonly Shape[];
}

type Pairs = Pairing<Newcomer, Candidate>;
type Lane = readonly Candidate[];

export interface LabelKeys {
  /** Those that quotas select by, or that a limited cost depends on. */
  readonly selected: ReadonlySet<string>;
  /** Those without which a machine may count for more: under `NotIn`, or as on demand and not spot. */
  readonly dearerIfAbsent: ReadonlySet<string>;
}

export function outcomesOf(
  all: readonly Newcomer[],
  headroom: Headroom,
  { selected, dearerIfAbsent }: LabelKeys,
): Outcome[] {
  const chargesOf = memoized((shape: Shape) => headroom.chargesOf(shape));
  const likenessBy = (keys: ReadonlySet<string>) =>
    memoized((size: Newcomer["size"]) => memoized((slot: Shape) => looksLike(size, slot, keys)));
  // A node that names a reservation need not show any label, and if it looks like none of its slots, will do for all.
  const [ofUnnamed, ofNamed] = [likenessBy(selected), likenessBy(new Set())];
  const resembles = ({ named, size }: Newcomer, slot: Shape) =>
    (named === "" ? ofUnnamed : ofNamed)(size)(slot);
  const hasLikeSlot = memoized((each: Newcomer) =>
    each.options.some(({ lane }) => resembles(each, shapeOf(lane))),
  );
  const isLike = (each: Newcomer, slot: Shape) =>
    resembles(each, slot) || (each.named !== "" && !hasLikeSlot(each));

  const newestFirst = all.toSorted((a, b) => a.node.arrival - b.node.arrival).reverse();
  rank(newestFirst, chargesOf);
  const pairing = new Pairing<Newcomer, Candidate>(newestFirst);
  // A node that names its reservation has the best right to a slot, and then one that looks like it.
  const tierOf = (each: Newcomer) => (each.named !== "" ? 0 : hasLikeSlot(each) ? 1 : 2);
  for (const tier of [0, 1, 2]) {
    const members = newestFirst.filter((each) => tierOf(each) === tier).reverse();
    for (const each of members) if (each.current) pairing.keep(each, each.current);
    for (const each of members) if (!pairing.placeOf(each)) pairing.place(each);
  }
  moveIntoGivenBack(pairing, newestFirst);

  const possibleFor = possibleOptions(pairing, newestFirst);
  const isSure = (each: Newcomer) => {
    const place = pairing.placeOf(each);
    return place !== undefined && isLike(each, place.shape);
  };
  const doubtful = all.flatMap((each) => (isSure(each) ? [] : (pairing.placeOf(each) ?? [])));
  const inDoubt = pairing.leadingTo(doubtful);
  const leftOpen = [...pairing.openPlaces(), ...doubtful.filter(({ state }) => state !== "given back")];
  const unsafe = unsafeToClose(pairing, leftOpen, chargesOf);
  const withoutDearerKeys = memoized((shape: Shape) => shape.withLabels((key) => !dearerIfAbsent.has(key)));

  return all.map((newcomer) => {
    const place = pairing.placeOf(newcomer);
    const closes = place && (place.state === "given back" || (isSure(newcomer) && !unsafe.has(place)));
    // It may also be the true machine of a slot whose node is not much like it.
    const mayTakeOver = newcomer.options.filter(
      (each) => each.lane[0]?.reservation && inDoubt.isReached(each),
    );
    // An open slot holds its own room, so it need not be evidence for a machine that closes none.
    const shapes = [...(place ? possibleFor(newcomer) : []), ...mayTakeOver]
      .filter((each) => closes || !hasOpenSlot(each))
      .map(({ lane }) => shapeOf(lane));
    // One that may be a stranger may never get a slot's labels.
    const evidence = isSure(newcomer) ? shapes : [...shapes, ...shapes.map(withoutDearerKeys)];
    return { newcomer, place: closes ? place : undefined, evidence };
  });
}

function shapeOf(lane: Lane): Shape {
  return (lane[0] as Candidate).shape;
}

const firstOpen = new WeakMap<Lane, number>();

function hasOpenSlot({ lane, length }: Options<Candidate>): boolean {
  const index = firstOpen.get(lane) ?? lane.findIndex(({ state }) => state === "open");
  firstOpen.set(lane, index);
  return index >= 0 && index < length;
}

function memoized<K, V>(make: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => (known.has(key) ? known : known.set(key, make(key))).get(key) as V;
}

/**
 * A slot that was given back comes first, because its machine may be this one and it holds no room. Then comes the
 * smallest, which leaves the most room held for whichever machine is still to come.
 */
function rank(newcomers: readonly Newcomer[], chargesOf: (shape: Shape) => Charges): void {
  const lanes = new Map(
    newcomers.flatMap(({ size, options }) => options.map(({ lane }) => [lane, size.shape] as const)),
  );
  const scores = new Map<Candidate, (number | bigint)[]>();
  for (const [lane, node] of lanes) {
    const [size, inCommon] = [
      sum([...chargesOf(shapeOf(lane)).values()]),
      labelsInCommon(node, shapeOf(lane)),
    ];
    for (const place of lane) {
      const { state, reservation } = place;
      const order = [Number(state !== "given back"), Number(reservation?.claimable ?? false), size];
      scores.set(place, [...order, Number(state !== "filled"), -inCommon, reservation?.expireTime ?? 0]);
    }
  }
  const sorted = [...scores].sort(([, a], [, b]) => {
    const at = a.findIndex((score, index) => score !== b[index]);
    return at < 0 ? 0 : (a[at] ?? 0) < (b[at] ?? 0) ? -1 : 1;
  });
  sorted.forEach(([place], index) => (place.rank = index));
}

/** If a slot has been given back that a node could have been for, the slot that the node filled opens again. */
function moveIntoGivenBack(pairing: Pairs, newestFirst: readonly Newcomer[]): void {
  const free = () => pairing.openPlaces().filter(({ state }) => state === "given back");
  for (let targets = free(); targets.length > 0; targets = free()) {
    const { isReached } = pairing.leadingTo(targets);
    const mover = newestFirst.find((each) => {
      const place = pairing.placeOf(each);
      return place && place.state !== "given back" && each.options.some(isReached);
    });
    if (!mover) return;
    pairing.place(mover);
  }
}

/**
 * If a node is really for a slot that is left open, the machine that is still to come is that of the slot which the
 * node closed. So the open one must hold at least as much room.
 */
function unsafeToClose(
  pairing: Pairs,
  leftOpen: readonly Candidate[],
  chargesOf: (shape: Shape) => Charges,
): Set<Candidate> {
  const byShape = groupBy(
    leftOpen,
    ({ shape, state }) => `${shape.key} ${shape.hostname ?? ""} ${state === "given back"}`,
  );

  const unsafe = new Set<Candidate>();
  for (const alike of byShape.values()) {
    const { shape, state } = alike[0] as Candidate;
    const held = state === "given back" ? undefined : chargesOf(shape);
    const covers = memoized((closed: Shape) =>
      [...chargesOf(closed)].every(([line, amount]) => (held?.get(line) ?? 0n) >= amount),
    );
    for (const place of pairing.leadingTo(alike).places) if (!covers(place.shape)) unsafe.add(place);
  }
  return unsafe;
}

/** The slots that a node has in some pairing: those that are open or could be, and those that it could swap for. */
function possibleOptions(
  pairing: Pairs,
  newcomers: readonly Newcomer[],
): (node: Newcomer) => Options<Candidate>[] {
  const couldOpen = pairing.leadingTo(pairing.openPlaces()).isReached;
  const places = new Set(newcomers.flatMap((each) => pairing.placeOf(each) ?? []));
  const filled = groupBy(places, ({ shape }) => shape.key);
  const couldSwap = memoized((key: string) => pairing.leadingTo(filled.get(key) ?? []).isReached);
  return (node) => {
    const own = pairing.placeOf(node)?.shape.key ?? "";
    return node.options.filter(
      (each) =>
        each.lane[0]?.reservation &&
        (shapeOf(each.lane).key === own || couldOpen(each) || couldSwap(own)(each)),
    );
  };
}
