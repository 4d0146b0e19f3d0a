/** Gives its items in order, also those that are added on the way. */
export class Queue<Item> {
  /** Last first, since the end of an array is the cheap one to take from. */
  readonly #items: Item[];

  constructor(
    items: readonly Item[],
    private readonly compare: (a: Item, b: Item) => number,
  ) {
    this.#items = items.toSorted((a, b) => compare(b, a));
  }

  peek(): Item | undefined {
    return this.#items.at(-1);
  }

  take(): Item | undefined {
    return this.#items.pop();
  }

  add(item: Item): void {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.compare(this.#items[middle] as Item, item) > 0) low = middle + 1;
      else high = middle;
    }
    this.#items.splice(low, 0, item);
  }
}
