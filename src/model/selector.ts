// Label selectors, matched against labels that are known and against those that a launch has yet to decide.
import { groupBy } from "./grouping.js";
import { checkLabelValue, checkQualifiedName, HOSTNAME, type Labels } from "./names.js";
import type { Shape } from "./shape.js";
import { quote, sortedEntries } from "./text.js";
import type { Work } from "./work.js";

/** A label selector as someone wrote it, which may be illegal. */
export interface WrittenSelector {
  readonly matchLabels: Labels;
  readonly matchExpressions: readonly Requirement<string>[];
}

export const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;
type Operator = (typeof OPERATORS)[number];

export interface Requirement<O = Operator> {
  readonly key: string;
  readonly operator: O;
  readonly values: readonly string[];
}

/** A legal selector. An empty one selects everything. */
export type Selector = readonly Requirement[];

/** The selector may be used only if there are no errors. Each error names its field, starting with `field`. */
export function parseSelector(
  written: WrittenSelector,
  field: string,
): { selector: Selector; complaints: string[] } {
  const selector: Requirement[] = [];
  const complaints: string[] = [];
  const add = (place: string, { key, operator: text, values }: Requirement<string>) => {
    const operator = OPERATORS.find((known) => known === text);
    const complaint =
      checkQualifiedName(key) ??
      (operator ? checkValues(operator, values) : `${quote(text)} is not one of ${OPERATORS.join(", ")}`);
    if (complaint) complaints.push(`${field}.${place}: ${complaint}`);
    else if (operator) selector.push({ key, operator, values });
  };
  for (const [key, value] of sortedEntries(written.matchLabels)) {
    add("matchLabels", { key, operator: "In", values: [value] });
  }
  written.matchExpressions.forEach((expression, index) => add(`matchExpressions[${index}]`, expression));
  return { selector, complaints };
}

export function checkArity(operator: Operator, values: readonly string[]): string | undefined {
  if (operator === "Exists" || operator === "DoesNotExist") {
    return values.length > 0 ? `${operator} takes no values` : undefined;
  }
  return values.length === 0 ? `${operator} needs at least one value` : undefined;
}

function checkValues(operator: Operator, values: readonly string[]): string | undefined {
  return (
    checkArity(operator, values) ?? values.map(checkLabelValue).find((complaint) => complaint !== undefined)
  );
}

function accepts({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && isAmong(value, values);
    case "NotIn":
      return value === undefined || !isAmong(value, values);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
  }
}

/** Up to this many values or requirements are simply gone through. More are indexed, once. */
const FEW = 32;

const valueSets = new WeakMap<readonly string[], ReadonlySet<string>>();

function isAmong(value: string, values: readonly string[]): boolean {
  if (values.length <= FEW) return values.includes(value);
  const set = valueSets.get(values) ?? new Set(values);
  valueSets.set(values, set);
  return set.has(value);
}

const indexes = new WeakMap<Selector, { byKey: Map<string, Selector>; needed: readonly string[] }>();

/** A short selector that does to labels with these keys what a long one does, so that its length costs nothing. */
function narrowed(selector: Selector, keys: () => Iterable<string>): Selector {
  if (selector.length <= FEW) return selector;
  let index = indexes.get(selector);
  if (!index) {
    const byKey = new Map<string, Selector>(groupBy(selector, ({ key }) => key));
    for (const [key, onKey] of byKey) if (onKey.length > 1) byKey.set(key, merged(key, onKey));
    const needed = selector.filter((each) => !accepts(each, undefined)).map(({ key }) => key);
    indexes.set(selector, (index = { byKey, needed: [...new Set(needed)] }));
  }
  const { byKey, needed } = index;
  const present = new Set(keys());
  const lacking = needed.find((key) => !present.has(key));
  return (lacking === undefined ? [...present] : [lacking]).flatMap((key) => byKey.get(key) ?? []);
}

/** Indexes a long selector in steps. Its first use would do that too, but all at once. */
export function* indexing(selector: Selector): Work<void> {
  for (const { values } of selector.filter((each) => each.values.length > FEW)) {
    yield;
    isAmong("", values);
  }
  yield;
  narrowed(selector, () => []);
  yield;
}

/** At most one requirement for each operator. */
function merged(key: string, onKey: Selector): Selector {
  return Array.from(
    groupBy(onKey, ({ operator }) => operator),
    ([operator, alike]) => {
      const lists = alike.map(({ values }) => values);
      if (operator !== "In") return { key, operator, values: lists.flat() };
      return { key, operator, values: lists.reduce((a, b) => b.filter((value) => isAmong(value, a))) };
    },
  );
}

function keysOf({ labels, undecided, hostname }: Shape): string[] {
  return [...labels.keys(), ...undecided.keys(), ...(hostname === undefined ? [] : [HOSTNAME])];
}

/** A copy as a LabelSelector of the API, whose generated types take no readonly lists. */
export function wireSelector(selector: readonly Requirement<string>[] = []) {
  return { matchExpressions: selector.map((each) => ({ ...each, values: [...each.values] })) };
}

export interface SelectableLabels extends Pick<Labels, "get"> {
  keys(): Iterable<string>;
}

/** Those that are decided. */
export function labelsOf(shape: Shape): SelectableLabels {
  return { get: (key) => shape.label(key), keys: () => keysOf(shape) };
}

export function selects(selector: Selector, labels: SelectableLabels): boolean {
  return narrowed(selector, () => labels.keys()).every((each) => accepts(each, labels.get(each.key)));
}

// Two markers that can appear among an undecided label's choices. Neither is a legal label value.
/** Every value that a selector does not name. */
export const ANY_OTHER = "*";
/** The node will not have the label. */
export const ABSENT = "-";

/** Marks a value as ruled out. The choices `["!a", ANY_OTHER]` mean any value but "a". */
export function allBut(value: string): string {
  return `!${value}`;
}

/** The choices without our markers, for the API. A list that has one becomes empty, which means any value. */
export function plainChoices(choices: readonly string[]): readonly string[] {
  return choices.includes(ANY_OTHER) || choices.includes(ABSENT) ? [] : choices;
}

/** Whether the selector matches a node of this shape, for some outcome of its undecided labels. */
export function maySelect(whole: Selector, shape: Shape): boolean {
  const selector = narrowed(whole, () => keysOf(shape));
  return selector.every((requirement) => {
    const choices = shape.undecided.get(requirement.key);
    if (!choices) return accepts(requirement, shape.label(requirement.key));
    return mayMeet(
      selector.filter(({ key }) => key === requirement.key),
      choices,
    );
  });
}

/** Whether the selector matches a node of this shape, however its undecided labels turn out. */
export function surelySelects(selector: Selector, shape: Shape): boolean {
  return narrowed(selector, () => keysOf(shape)).every((requirement) => {
    const choices = shape.undecided.get(requirement.key);
    return choices ? surelyMeets([requirement], choices) : accepts(requirement, shape.label(requirement.key));
  });
}

/** Whether one of an undecided label's choices meets every requirement on its key. */
export function mayMeet(onKey: Selector, choices: readonly string[]): boolean {
  return outcomesOf(onKey, choices).some((value) => meets(onKey, value));
}

export function surelyMeets(onKey: Selector, choices: readonly string[]): boolean {
  return outcomesOf(onKey, choices).every((value) => meets(onKey, value));
}

function meets(onKey: Selector, value: string): boolean {
  return onKey.every((each) => accepts(each, value === ABSENT ? undefined : value));
}

/** One value for each way that a label with these choices can fare under these requirements. */
function outcomesOf(onKey: Selector, choices: readonly string[]): readonly string[] {
  const named = () => onKey.flatMap(({ values }) => values);
  if (choices.length === 0) return [ABSENT, ANY_OTHER, ...named()];
  // Choices are sorted and "!" sorts first, so the first one shows whether any value is ruled out.
  if (!choices[0]?.startsWith("!")) return choices;
  return [ANY_OTHER, ...named().filter((value) => !isAmong(allBut(value), choices))];
}
