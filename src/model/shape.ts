import { hash } from "node:crypto";
import { equal } from "./equal.js";
import { HOSTNAME, type Labels } from "./names.js";
import { ONE, type Quantity } from "./quantity.js";
import { amountOf, NODES, type Resources } from "./resources.js";
import { sortedEntries } from "./text.js";

/** The values that a launch may give each label. An empty list means that it may get any value, or stay absent. */
export type Undecided = ReadonlyMap<string, readonly string[]>;

export interface ShapeFields {
  readonly labels: Labels;
  readonly capacity: Resources;
  readonly undecided: Undecided;
}

interface Shared extends ShapeFields {
  readonly key: string;
}

/**
 * The labels and capacity of a node, whether or not it exists yet. The nodes of a group usually differ only in their
 * hostname, so that is kept separately and they share one copy of the rest.
 */
export class Shape {
  private constructor(
    private readonly shared: Shared,
    readonly hostname: string | undefined,
  ) {}

  /** A key that is in both `labels` and `undecided` counts as decided. */
  static of({
    labels = new Map(),
    capacity = new Map(),
    undecided = new Map(),
  }: Partial<ShapeFields>): Shape {
    const shared = intern(
      sortedEntries(labels).filter(([key]) => key !== HOSTNAME),
      sortedEntries(capacity),
      sortedEntries(undecided)
        .filter(([key]) => !labels.has(key))
        .map(([key, choices]) => [key, inOrder(choices)]),
    );
    return new Shape(shared, labels.get(HOSTNAME));
  }

  /** A hash of all but the hostname. It appears in stored keys, so the way that it is computed must not change. */
  get key(): string {
    return this.shared.key;
  }

  /** All but the hostname. */
  get labels(): Labels {
    return this.shared.labels;
  }

  get capacity(): Resources {
    return this.shared.capacity;
  }

  get undecided(): Undecided {
    return this.shared.undecided;
  }

  label(key: string): string | undefined {
    return key === HOSTNAME ? this.hostname : this.labels.get(key);
  }

  allLabels(): Labels {
    return this.hostname === undefined ? this.labels : new Map([...this.labels, [HOSTNAME, this.hostname]]);
  }

  withCapacity(capacity: Resources): Shape {
    if (equal(capacity, this.capacity)) return this;
    return Shape.of({ labels: this.allLabels(), undecided: this.undecided, capacity });
  }

  /** With only these of its labels, decided or not. */
  withLabels(keeps: (key: string) => boolean): Shape {
    const kept = <V>(entries: ReadonlyMap<string, V>) => new Map([...entries].filter(([key]) => keeps(key)));
    return Shape.of({
      labels: kept(this.allLabels()),
      undecided: kept(this.undecided),
      capacity: this.capacity,
    });
  }

  withoutHostname(): Shape {
    return new Shape(this.shared, undefined);
  }

  /** How much of a limit on this resource one such node takes. */
  cost(resource: string): Quantity {
    return resource === NODES ? ONE : amountOf(this.capacity, resource);
  }
}

type Entries<V> = readonly (readonly [string, V])[];

/**
 * The hash of each sorted list. A claim's hundreds of instance types are passed from shape to shape, but hashed once.
 */
const digests = new WeakMap<readonly string[], string>();

function inOrder(choices: readonly string[]): readonly string[] {
  if (digests.has(choices)) return choices;
  const sorted = [...new Set(choices)].sort();
  digests.set(sorted, hash("sha256", JSON.stringify(sorted), "base64url"));
  return sorted;
}

const interned = new Map<string, WeakRef<Shared>>();
const collected = new FinalizationRegistry<string>((key) => {
  if (!interned.get(key)?.deref()) interned.delete(key);
});

function intern(
  labels: Entries<string>,
  capacity: Entries<Quantity>,
  undecided: Entries<readonly string[]>,
): Shared {
  const amounts = capacity.map(([resource, amount]) => [resource, String(amount)]);
  const choices = undecided.map(([label, values]) => [label, digests.get(values)]);
  const key = hash("sha256", JSON.stringify([labels, amounts, choices]), "base64url").slice(0, 22);
  let shared = interned.get(key)?.deref();
  if (!shared) {
    shared = { key, labels: new Map(labels), capacity: new Map(capacity), undecided: new Map(undecided) };
    interned.set(key, new WeakRef(shared));
    collected.register(shared, key);
  }
  return shared;
}
