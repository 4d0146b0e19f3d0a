import { createHash } from "node:crypto";

/** Choices that follow from the seed. Each party takes a `fork`, so that timing does not shift the others'. */
export function chanceFrom(seed) {
  let drawn = 0;
  const fraction = () => createHash("sha256").update(`${seed}#${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    oneIn: (count) => between(1, count) === 1,
    pick: (items) => items[between(0, items.length - 1)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
    fork: (name) => chanceFrom(`${seed}/${name}`),
  };
}
