import { spansOf, styled, widthOf, type Line } from "./terminal.js";

const GAP = 3;

/** Lines up cells in columns. */
export function columns(rows: readonly (readonly Line[])[]): Line[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  return rows.map((row) =>
    row.flatMap((cell, at) => [...spansOf(cell), " ".repeat((widths[at] ?? 0) - widthOf(cell) + GAP)]),
  );
}

export function table(headings: readonly string[], rows: readonly (readonly Line[])[]): Line[] {
  return columns([headings.map((heading) => styled("bold", heading)), ...rows]);
}

/** Makes the function that prints a list of items, with a row for each. */
export function rowEach<Item>(headings: readonly string[], rowOf: (item: Item) => Line[]) {
  return (items: readonly Item[]): Line[] => table(headings, items.map(rowOf));
}
