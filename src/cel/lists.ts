// Replaces the CEL library's `+` on lists with one that copies.
import { celFunc, celList, CelScalar, listType, type CelList, type CelValue } from "@bufbuild/cel";

const LIST = listType(CelScalar.DYN);

/** Each list's items as an array, since copying an array is far quicker than iterating over a CelList. */
const arrays = new WeakMap<CelList, readonly CelValue[]>();

/**
 * The library's `+` links lists instead of copying them. `map` and `filter` add one item at a time,
 * so reading their result would take quadratic time, and a stack as deep as the list is long.
 */
export const concatenation = celFunc("_+_", [LIST, LIST], LIST, (left, right) => {
  const items = itemsOf(left).concat(itemsOf(right));
  const list = celList(items);
  arrays.set(list, items);
  return list;
});

function itemsOf(list: CelList): readonly CelValue[] {
  const items = arrays.get(list) ?? [...list];
  arrays.set(list, items);
  return items;
}
