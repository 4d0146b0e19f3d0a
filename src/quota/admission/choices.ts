// What a claim leaves to its launch, and the one slot that covers every outcome.
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE, type Labels } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { largestOf, type Resources } from "../../model/resources.js";
import { ABSENT, ANY_OTHER, mayMeet, type Selector } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters.js";
import { isSetByType, typeCalled, typeNames } from "../instance-types.js";
import { CLAIMABLE, slotPools } from "../reservations.js";
import { usages } from "../usage.js";
import { allows, type Claim } from "./claim.js";

/** A value that the launch may pick, or ANY_OTHER for all that nobody has named. */
export interface Option {
  readonly value: string;
  /** What comes with an instance type that we know. */
  readonly labels?: Labels;
  readonly capacity?: Resources;
}

/** The options for the instance type, the zone and the capacity type, by their label's key. */
export type Choices = ReadonlyMap<string, readonly Option[]>;

export interface Condition {
  /** The key of the choice that decides it. */
  readonly decider: string;
  readonly mayHold: (option: Option) => boolean;
}

/** Works out what one claim's choices mean in one cluster. */
export class Launch {
  readonly choices: Choices;
  /** The values that quotas and schedulers have named for each key. No other label can matter. */
  readonly #named = new Map<string, Set<string>>();
  /** The keys of those labels that follow from the instance type. */
  readonly #typeKeys: readonly string[];

  constructor(
    view: View,
    cluster: ClusterId,
    readonly claim: Claim,
  ) {
    for (const { selector } of view.scan(usages, [cluster]))
      for (const { key, values } of selector) this.#name(key, values);
    for (const { item } of view.counts(slotPools, [cluster, CLAIMABLE])) {
      for (const [key, value] of item.shape.labels) this.#name(key, [value]);
    }
    if (this.#isOpen(INSTANCE_TYPE)) this.#name(INSTANCE_TYPE, typeNames(view, cluster));

    const types = this.#optionsFor(INSTANCE_TYPE)
      .map(({ value }) => ({ ...typeCalled(view, cluster, value), value }))
      // Karpenter has done this already for the types that it lists.
      .filter(
        ({ labels = [] }) =>
          !this.#isOpen(INSTANCE_TYPE) || [...labels].every((label) => allows(claim, ...label)),
      );
    const all: [string, Option[]][] = [
      [INSTANCE_TYPE, types],
      [ZONE, this.#optionsFor(ZONE)],
      [CAPACITY_TYPE, this.#optionsFor(CAPACITY_TYPE)],
    ];
    this.choices = new Map(all.filter(([, options]) => options.length > 0));
    this.#typeKeys = [...this.#named.keys()].filter(
      (key) =>
        !this.choices.has(key) &&
        !claim.shape.labels.has(key) &&
        (isSetByType(key) || types.some(({ labels }) => labels?.has(key))),
    );
  }

  /** The selector's requirements, key by key, that one of the choices decides. */
  conditionsOf(selector: Selector): Condition[] {
    return [...new Set(selector.map(({ key }) => key))].flatMap((key) => {
      const [decider, onKey] = [this.#deciderOf(key), selector.filter((each) => each.key === key)];
      return decider
        ? { decider, mayHold: (option: Option) => mayMeet(onKey, this.#outcomesOf(key, option)) }
        : [];
    });
  }

  /** The largest size and every label that these choices may come to. */
  slotFor(choices: Choices): Shape {
    const { shape } = this.claim;
    const labels = new Map(shape.allLabels());
    const undecided = new Map(shape.undecided);
    for (const key of [...choices.keys(), ...this.#typeKeys]) {
      const outcomes = choices
        .get(this.#deciderOf(key) ?? "")
        ?.map((option) => this.#outcomesOf(key, option)) ?? [[]];
      const values = [...new Set(outcomes.flat())];
      const [only = ANY_OTHER] = values.length === 1 ? values : [];
      const isAny =
        outcomes.some(({ length }) => length === 0) ||
        (values.includes(ANY_OTHER) && values.length > (this.#named.get(key)?.size ?? 0));
      if (isAny) undecided.set(key, []);
      else if (only === ABSENT) undecided.delete(key);
      else if (only === ANY_OTHER) undecided.set(key, values);
      else labels.set(key, only);
    }
    const sizes = choices.get(INSTANCE_TYPE)?.flatMap(({ capacity }) => capacity ?? []) ?? [];
    return Shape.of({ labels, undecided, capacity: largestOf([shape.capacity, ...sizes]) });
  }

  /** The key of the choice that decides a label, if one does. */
  #deciderOf(key: string): string | undefined {
    const decider = this.#typeKeys.includes(key) ? INSTANCE_TYPE : key;
    return this.choices.has(decider) ? decider : undefined;
  }

  /** As the choices of an undecided label, so none means any. */
  #outcomesOf(key: string, { value, labels }: Option): readonly string[] {
    if (this.choices.has(key)) return [value];
    const given = labels?.get(key);
    if (given !== undefined) return [given];
    // A provider gives all its labels at once, so a type that has any of them lacks the rest for good.
    const prefix = key.slice(0, key.indexOf("/") + 1);
    const isDescribed =
      !prefix.endsWith("kubernetes.io/") &&
      [...(labels?.keys() ?? [])].some((each) => each.startsWith(prefix));
    return labels && (isDescribed || !isSetByType(key))
      ? [ABSENT]
      : (this.claim.shape.undecided.get(key) ?? []);
  }

  #optionsFor(key: string): Option[] {
    const { labels, undecided } = this.claim.shape;
    const decided = labels.get(key);
    if (decided !== undefined) return [{ value: decided }];
    const named = [...(this.#named.get(key) ?? [])].filter((value) => allows(this.claim, key, value));
    return (this.#isOpen(key) ? [...named, ANY_OTHER] : (undecided.get(key) ?? [])).map((value) => ({
      value,
    }));
  }

  /** The claim lists no values for it. */
  #isOpen(key: string): boolean {
    return this.claim.shape.undecided.get(key)?.length === 0;
  }

  #name(key: string, values: readonly string[]): void {
    const named = this.#named.get(key) ?? new Set();
    this.#named.set(key, named);
    for (const value of values) named.add(value);
  }
}

export function filtered(choices: Choices, key: string, keeps: (option: Option) => boolean): Choices {
  return new Map(
    Array.from(choices, ([each, options]) => [each, each === key ? options.filter(keeps) : options]),
  );
}
