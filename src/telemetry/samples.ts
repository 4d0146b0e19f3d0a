// What a gauge that is read from the state gives at a scrape.
import { ONE, type Quantity } from "../model/quantity.js";
import type { View } from "../model/records.js";

export type Sample = readonly [labels: readonly string[], value: number];

export type AddGauge = (
  name: string,
  help: string,
  labelNames: readonly string[],
  read: (view: View, now: number) => Iterable<Sample>,
) => void;

/** In cores, bytes or a count. */
export function inUnits(amount: Quantity): number {
  return Number(amount) / Number(ONE);
}
