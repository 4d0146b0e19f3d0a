// Finds which of many selectors may select a shape, without trying each.
import { groupBy } from "./grouping.js";
import { maySelect, type Selector } from "./selector.js";
import type { Shape } from "./shape.js";

/** An index costs about as much to make as trying every selector on this many shapes. */
const SHAPES_WITHOUT_INDEX = 8;

/** Gives a function from a shape to the items whose selector may select it, in their order. */
export function selectingAmong<Item extends { readonly selector: Selector }>(
  items: readonly Item[],
): (shape: Shape) => Item[] {
  let asked = 0;
  let candidatesFor: ((shape: Shape) => Item[]) | undefined;
  return (shape) => {
    if (++asked > SHAPES_WITHOUT_INDEX) candidatesFor ??= indexOf(items);
    return (candidatesFor?.(shape) ?? items).filter(({ selector }) => maySelect(selector, shape));
  };
}

/** Most selectors need some label to have one certain value, so each is filed under the first such label. */
function indexOf<Item extends { readonly selector: Selector }>(items: readonly Item[]) {
  const needs = items.map(({ selector }, at) => {
    const need = selector.find(({ operator, values }) => operator === "In" && values.length === 1);
    return { at, key: need?.key, value: need?.values[0] };
  });
  const byKey = Array.from(
    groupBy(needs, ({ key }) => key),
    ([key, all]) => ({ key, all, byValue: groupBy(all, ({ value }) => value) }),
  );
  return (shape: Shape) =>
    byKey
      .flatMap(({ key, all, byValue }) =>
        key === undefined || shape.undecided.has(key) ? all : (byValue.get(shape.label(key)) ?? []),
      )
      .sort((a, b) => a.at - b.at)
      .map(({ at }) => items[at] as Item);
}
