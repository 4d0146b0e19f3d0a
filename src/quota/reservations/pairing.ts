// Pairs nodes with slots when nobody has said which is for which. This is matching in a bipartite graph. It also
// tells which other pairings could be the true one, since a slot may close only if that is safe under all of them.

/** Some interchangeable slots. */
export interface Place {
  /** How many nodes it can take. With 0 it is always open, and cannot be filled. */
  readonly capacity: number;
  /** A node goes to the lowest that it can. */
  readonly rank: number;
}

/**
 * The first `length` places of a lane. A lane has the slots of one shape, oldest first, and a node could be for those
 * that were granted before it came. Many nodes share a lane, so that no search needs to look at a place twice.
 */
export interface Options<P> {
  readonly lane: readonly P[];
  readonly length: number;
}

export interface Seeker<P> {
  readonly options: readonly Options<P>[];
}

export class Pairing<N extends Seeker<P>, P extends Place> {
  readonly #placeOf = new Map<N, P>();
  readonly #nodesIn = new Map<P, Set<N>>();
  /** Where each place is in the lanes. */
  readonly #positions = new Map<P, { lane: readonly P[]; index: number }[]>();
  readonly #byRank: P[];

  /** `nodes` come newest first, which lets `leadingTo` finish in few rounds. */
  constructor(private readonly nodes: readonly N[]) {
    for (const lane of new Set(nodes.flatMap(({ options }) => options.map((each) => each.lane))))
      lane.forEach((place, index) =>
        this.#positions.set(place, [...(this.#positions.get(place) ?? []), { lane, index }]),
      );
    this.#byRank = [...this.#positions.keys()].sort((a, b) => a.rank - b.rank);
  }

  /** Undefined if there are too few slots for it. */
  placeOf(node: N): P | undefined {
    return this.#placeOf.get(node);
  }

  /** The places that have room, or that cannot be filled. */
  openPlaces(): P[] {
    return this.#byRank.filter((place) => place.capacity === 0 || this.hasRoom(place));
  }

  hasRoom(place: P): boolean {
    return (this.#nodesIn.get(place)?.size ?? 0) < place.capacity;
  }

  /** Puts a node where it was before, if there is still room. */
  keep(node: N, place: P): void {
    if (this.hasRoom(place)) this.#move(node, place);
  }

  /** Gives a node the best place that has room, moving other nodes along to make way if need be. */
  place(node: N): void {
    this.#move(node, undefined);
    const bestRank = this.#byRank.find((place) => this.hasRoom(place))?.rank;
    if (bestRank === undefined) return;

    const movers = new Map<P, N>();
    const seen = new Map<readonly P[], number>();
    let best: P | undefined;
    const queue = [node];
    for (const mover of queue) {
      for (const { lane, length } of mover.options) {
        for (const place of lane.slice(seen.get(lane) ?? 0, length)) {
          if (movers.has(place)) continue;
          movers.set(place, mover);
          if (this.hasRoom(place) && place.rank < (best?.rank ?? Infinity)) best = place;
          for (const next of this.#nodesIn.get(place) ?? []) queue.push(next);
        }
        seen.set(lane, Math.max(seen.get(lane) ?? 0, length));
      }
      if (best?.rank === bestRank) break;
    }

    for (let place = best; place;) {
      const mover = movers.get(place) as N;
      const left = this.#placeOf.get(mover);
      this.#move(mover, place);
      place = left;
    }
  }

  /**
   * What would change if the true pairing left none of `targets` open: the `places` that might then be open instead,
   * and a test of whether a node with these options could have a part in that.
   */
  leadingTo(targets: readonly P[]): { places: ReadonlySet<P>; isReached: (options: Options<P>) => boolean } {
    const places = new Set<P>();
    const earliest = new Map<readonly P[], number>();
    const reach = (place: P) => {
      for (const { lane, index } of this.#positions.get(place) ?? [])
        earliest.set(lane, Math.min(earliest.get(lane) ?? Infinity, index));
    };
    const isReached = ({ lane, length }: Options<P>) => (earliest.get(lane) ?? Infinity) < length;

    targets.forEach(reach);
    for (let before = -1; places.size > before;) {
      before = places.size;
      for (const node of this.nodes) {
        const place = this.#placeOf.get(node);
        if (!place || places.has(place) || !node.options.some(isReached)) continue;
        places.add(place);
        reach(place);
      }
    }
    return { places, isReached };
  }

  #move(node: N, place: P | undefined): void {
    const left = this.#placeOf.get(node);
    if (left) this.#nodesIn.get(left)?.delete(node);
    if (!place) return void this.#placeOf.delete(node);
    this.#placeOf.set(node, place);
    this.#nodesIn.set(place, (this.#nodesIn.get(place) ?? new Set<N>()).add(node));
  }
}
