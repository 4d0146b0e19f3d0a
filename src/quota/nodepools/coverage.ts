// Which quotas are sure to count a NodePool's next machine, whatever its launch decides.
import { INSTANCE_TYPE, SET_AT_LAUNCH } from "../../model/names.js";
import { ABSENT, ANY_OTHER, mayMeet } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { provisionerOf } from "../counting/providers.js";
import type { Option } from "../nodeclaims/choices.js";
import { allows, type Claim } from "../nodeclaims/claim.js";
import type { Line } from "../decision/headroom.js";
import { isSetByType, valueFor } from "../counting/instance-types.js";

/** The values that a launch may give each label. */
type Outcomes = readonly (readonly [key: string, values: readonly string[]])[];

/**
 * Groups the machines that a NodePool may launch by the limits that select them, and returns each group's limits. A
 * NodePool over two zones, with a quota on only one, gives `[[that quota's limit], []]`.
 */
export function limitsByOutcome(template: Claim, types: readonly Option[], lines: readonly Line[]): Line[][] {
  const requirements = [...lines.flatMap(({ usage }) => usage.selector), ...template.requirements];
  const keys = [...new Set(lines.flatMap(({ usage }) => usage.selector.map(({ key }) => key)))];
  const named = new Map(
    keys.map((key) => [key, new Set(requirements.flatMap((each) => (each.key === key ? each.values : [])))]),
  );

  function valuesOf(key: string, type: Option): string[] {
    const { shape } = template;
    const fixed = shape.label(key) ?? (key === INSTANCE_TYPE ? type.value : valueByType(type, key, shape));
    // All the values that nobody names behave alike, so hundreds of types make few outcomes.
    if (fixed !== undefined) return [fixed === ABSENT || named.get(key)?.has(fixed) ? fixed : ANY_OTHER];
    if (!shape.undecided.has(key) && !isSetByType(key)) return [ABSENT];
    const values = [...(named.get(key) ?? []), ...(SET_AT_LAUNCH.includes(key) ? [] : [ABSENT])];
    const allowed = values.filter((value) => allows(template, key, value));
    return shape.undecided.get(key)?.length ? allowed : [...allowed, ANY_OTHER];
  }

  const outcomes = types.map((type): Outcomes => keys.map((key) => [key, valuesOf(key, type)]));
  const distinct = new Map(outcomes.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()].flatMap((each) => split(lines, each));
}

function valueByType({ type }: Option, key: string, template: Shape): string | undefined {
  return isSetByType(key) ? valueFor(type?.labels, key, provisionerOf(template)) : type?.labels.get(key);
}

function split(lines: readonly Line[], [next, ...rest]: Outcomes): Line[][] {
  if (!next) return [[...lines]];
  const [key, values] = next;
  const onKey = ({ usage }: Line) => usage.selector.filter((each) => each.key === key);
  if (lines.every((line) => onKey(line).length === 0)) return split(lines, rest);
  return values.flatMap((value) =>
    split(
      lines.filter((line) => mayMeet(onKey(line), [value])),
      rest,
    ),
  );
}
