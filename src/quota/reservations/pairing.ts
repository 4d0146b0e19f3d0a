// Pairs nodes with slots when nobody has said which is for which. This is matching in a bipartite graph, with one
// addition: a slot closes only if that is safe under every other pairing that could be the true one.

/** Some interchangeable slots. */
export interface Place {
  /** How many nodes it can take. With 0 it is still to be reckoned with, but cannot be filled. */
  readonly capacity: number;
}

export interface Graph<N, P extends Place> {
  /** Earlier nodes have the better right to a slot. */
  readonly nodes: readonly N[];
  /** Where a node could belong. It stays in the first of equally good places. */
  placesOf(node: N): readonly P[];
  /** Negative if a node should rather go to `a`. */
  compare(a: P, b: P): number;
  /** Whether the room that stays held for `open` is enough for the machine that `closed` was reserved for. */
  covers(open: P, closed: P): boolean;
}

export class Pairing<N, P extends Place> {
  readonly #placeOf = new Map<N, P>();
  readonly #nodesIn = new Map<P, Set<N>>();
  readonly #reach = new Map<P, ReadonlySet<P>>();

  constructor(private readonly graph: Graph<N, P>) {
    for (const node of graph.nodes) this.#add(node);
  }

  /** Undefined if there are too few slots for it. */
  placeOf(node: N): P | undefined {
    return this.#placeOf.get(node);
  }

  /**
   * Whether the nodes in a place may close its slots. If one of them is really for a place that is left open, the
   * machine that is still to come is this place's, and the open one must hold enough room for it.
   */
  maySafelyClose(place: P): boolean {
    return [...this.#reachedFrom(place)].every(
      (other) => other === place || !this.#isOpen(other) || this.graph.covers(other, place),
    );
  }

  /** The places that a node could have in some pairing that is as complete as this one. */
  possiblePlacesOf(node: N): P[] {
    const own = this.#placeOf.get(node);
    return this.graph.placesOf(node).filter((place) => {
      if (!own || place === own) return true;
      return [...this.#reachedFrom(place)].some((other) => other === own || this.#isOpen(other));
    });
  }

  #isOpen(place: P): boolean {
    return place.capacity === 0 || this.#hasRoom(place);
  }

  #hasRoom(place: P): boolean {
    return (this.#nodesIn.get(place)?.size ?? 0) < place.capacity;
  }

  /** Gives a node the best place that has room, moving other nodes along to make way if need be. */
  #add(node: N): void {
    const movers = this.#search(this.graph.placesOf(node), node);
    let best: P | undefined;
    for (const place of movers.keys())
      if (this.#hasRoom(place) && (!best || this.graph.compare(place, best) < 0)) best = place;

    for (let place = best; place;) {
      const mover = movers.get(place) as N;
      const left = this.#placeOf.get(mover);
      if (left) this.#nodesIn.get(left)?.delete(mover);
      this.#placeOf.set(mover, place);
      this.#nodesIn.set(place, (this.#nodesIn.get(place) ?? new Set<N>()).add(mover));
      place = left;
    }
  }

  #reachedFrom(place: P): ReadonlySet<P> {
    const reached = this.#reach.get(place) ?? new Set(this.#search([place], undefined).keys());
    this.#reach.set(place, reached);
    return reached;
  }

  /** The places that these lead to when their nodes move on, each with the node that would move there. */
  #search(from: readonly P[], node: N | undefined): Map<P, N | undefined> {
    const movers = new Map(from.map((place) => [place, node]));
    // The nodes of one group share their list of places, so most need no second look.
    const seen = new Set<readonly P[]>();
    for (const place of movers.keys()) {
      for (const mover of this.#nodesIn.get(place) ?? []) {
        const places = this.graph.placesOf(mover);
        if (seen.has(places)) continue;
        seen.add(places);
        for (const next of places) if (!movers.has(next)) movers.set(next, mover);
      }
    }
    return movers;
  }
}
