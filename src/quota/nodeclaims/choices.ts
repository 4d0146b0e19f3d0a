// The instance types, zones and capacity types that a NodeClaim may launch with, and one shape that covers them all.
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE, type Labels } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { ABSENT, allBut, ANY_OTHER, mayMeet, surelyMeets, type Selector } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { isSetByType, typesIn, valueFor, type KnownType } from "../counting/instance-types.js";
import { provisionerOf, type Provisioner } from "../counting/providers.js";
import { capacityOf } from "../counting/sizing.js";
import { pricingIn } from "../prices/pricing.js";
import { CLAIMABLE, slotSets } from "../reservations/reservations.js";
import { limitsOver, selectorsOf } from "../counting/usage.js";
import { allows, type Claim } from "./claim.js";

/** A value that the launch may pick. ANY_OTHER stands for all values that no quota or claimable slot names. */
export interface Option {
  readonly value: string;
  /** For an instance type that we know. */
  readonly type?: KnownType;
}

/** The options for the instance type, the zone and the capacity type, by their label's key. */
export type Choices = ReadonlyMap<string, readonly Option[]>;

export interface Condition {
  /** The choice that decides it: the instance type for a requirement on `kubernetes.io/arch`, for example. */
  readonly decider: string;
  readonly mayBeMet: (option: Option) => boolean;
  readonly isSurelyMet: (option: Option) => boolean;
}

export class Launch {
  readonly choices: Choices;
  /** The shape that covers all of `choices`, before any narrowing. */
  readonly slot: Shape;
  /** For each label key, the values that quotas and claimable slots name. Other values all behave alike. */
  readonly #named = new Map<string, Set<string>>();
  /** The keys in `#named` whose values the instance type determines. */
  readonly #typeKeys: readonly string[];
  readonly #provisioner: Provisioner | undefined;

  constructor(
    view: View,
    cluster: ClusterId,
    readonly claim: Claim,
  ) {
    this.#provisioner = provisionerOf(claim.shape);
    for (const selector of limitsOver(view, cluster).flatMap(selectorsOf))
      for (const { key, values } of selector) this.#name(key, values);
    for (const { item } of view.counts(slotSets, [cluster, CLAIMABLE])) {
      for (const [key, value] of item.shape.labels) this.#name(key, [value]);
    }
    for (const key of pricingIn(view).keys) if (isSetByType(key)) this.#name(key, []);
    const known = typesIn(view, cluster);
    if (this.#isOpen(INSTANCE_TYPE)) this.#name(INSTANCE_TYPE, known.keys());

    const types = this.#optionsFor(INSTANCE_TYPE)
      .map(({ value }) => ({ value, type: known.get(value) }))
      // Where Karpenter lists types in a claim, it has already dropped those that the other requirements rule out.
      .filter(({ type }) => !this.#isOpen(INSTANCE_TYPE) || this.#allowsType(type?.labels));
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
        (isSetByType(key) || types.some(({ type }) => type?.labels.has(key))),
    );
    this.slot = this.#slotFor(this.choices);
  }

  /** For each key in the selector that one of the choices decides, a test of whether an option may satisfy it. */
  conditionsOf(selector: Selector): Condition[] {
    return [...new Set(selector.map(({ key }) => key))].flatMap((key) => {
      const [decider, onKey] = [this.#deciderOf(key), selector.filter((each) => each.key === key)];
      if (!decider) return [];
      // Cached by value, since hundreds of types share a few values such as amd64 and arm64.
      const cached = (test: typeof mayMeet) => {
        const answers = new Map<string | undefined, boolean>();
        return (option: Option) => {
          const value = this.#valueOf(key, option);
          if (!answers.has(value)) answers.set(value, test(onKey, this.#outcomesOf(key, value)));
          return answers.get(value) === true;
        };
      };
      return { decider, mayBeMet: cached(mayMeet), isSurelyMet: cached(surelyMeets) };
    });
  }

  /** A shape with the largest size, and every label value, that a launch with these choices could have. */
  slotFor(choices: Choices): Shape {
    return choices === this.choices ? this.slot : this.#slotFor(choices);
  }

  /** A shape with the zones and capacity types of these choices, for pricing each of their instance types. */
  marketOf(choices: Choices): Shape {
    return this.#slotFor(new Map([...choices].filter(([key]) => key !== INSTANCE_TYPE)));
  }

  #slotFor(choices: Choices): Shape {
    const { shape } = this.claim;
    const labels = new Map(shape.allLabels());
    const undecided = new Map(shape.undecided);
    for (const key of [...choices.keys(), ...this.#typeKeys]) {
      // If the claim lists several values and none has been dropped, its own shape is already right for this key.
      if (
        choices.get(key) === this.choices.get(key) &&
        (choices.get(key)?.length ?? 0) > 1 &&
        !this.#isOpen(key)
      )
        continue;
      const found = new Set(
        choices.get(this.#deciderOf(key) ?? "")?.map((option) => this.#valueOf(key, option)) ?? [undefined],
      );
      const outcomes = Array.from(found, (value) => this.#outcomesOf(key, value));
      const values = new Set(outcomes.flat());
      const [only] = values.size === 1 ? values : [];
      if (outcomes.some(({ length }) => length === 0)) undecided.set(key, []);
      else if (values.has(ANY_OTHER)) {
        const ruledOut = [...(this.#named.get(key) ?? [])].filter((value) => !values.has(value));
        undecided.set(key, ruledOut.length > 0 ? [...values, ...ruledOut.map(allBut)] : []);
      } else if (only !== undefined && only !== ABSENT) labels.set(key, only);
      else if (only === undefined || undecided.has(key)) undecided.set(key, [...values]);
    }
    const types = choices.get(INSTANCE_TYPE)?.map(({ type }) => type) ?? [];
    return Shape.of({
      labels,
      undecided,
      capacity: capacityOf({ claim: { shape, launched: false } }, types),
    });
  }

  /** The key of the choice that decides a label, if one does. */
  #deciderOf(key: string): string | undefined {
    const decider = this.#typeKeys.includes(key) ? INSTANCE_TYPE : key;
    return this.choices.has(decider) ? decider : undefined;
  }

  /** The value that an option gives a label. Undefined if that is not known. */
  #valueOf(key: string, { value, type }: Option): string | undefined {
    return this.choices.has(key) ? value : valueFor(type?.labels, key, this.#provisioner);
  }

  /** The values that the label may end up with. An empty list means any value. */
  #outcomesOf(key: string, value: string | undefined): readonly string[] {
    return value === undefined ? (this.claim.shape.undecided.get(key) ?? []) : [value];
  }

  #allowsType(labels: Labels | undefined): boolean {
    return this.claim.requirements.every(({ key }) => {
      const value = isSetByType(key) ? valueFor(labels, key, this.#provisioner) : labels?.get(key);
      return value === undefined || allows(this.claim, key, value);
    });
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

  /** Whether the claim leaves this label undecided and lists no values for it. */
  #isOpen(key: string): boolean {
    return this.claim.shape.undecided.get(key)?.length === 0;
  }

  #name(key: string, values: Iterable<string>): void {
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
