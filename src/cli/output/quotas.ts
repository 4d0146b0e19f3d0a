// The tables of a FleetQuota's parts.
import { CoverageState, type ClusterUsage, type Usage } from "../../../clients/typescript/index.js";
import { table } from "./table.js";
import { styled, type Line } from "./terminal.js";
import { amount, counted, magnitude, NONE, word } from "../../phrases/words.js";

export function shareTable({ shares, limits, currency }: Usage): Line[] {
  const resources = Object.keys(limits).sort();
  const rows = shares.flatMap((share) =>
    resources.map((resource) => {
      const of = (each: Record<string, string>) => amount(resource, each[resource], currency);
      const has = (each: Record<string, string>) => Object.hasOwn(each, resource);
      const note = has(share.atRisk)
        ? styled("yellow", `may not get ${of(share.atRisk)} of its guarantee`)
        : has(share.overage)
          ? `takes ${of(share.overage)} of the common room`
          : "";
      return [share.name, resource, of(share.used), of(share.reserved), of(share.guaranteed), note];
    }),
  );
  return table(["SHARE", "RESOURCE", "USED", "RESERVED", "GUARANTEED"], rows);
}

/** As many as fit on a screen. `-o json` has the rest. */
const MOST_CLUSTERS = 20;

/** `total` is for parts that are only the first of a longer list. */
export function partTable(
  parts: readonly ClusterUsage[],
  resources: readonly string[],
  currency: string | undefined,
  total = parts.length,
): Line[] {
  const shown = parts.slice(0, MOST_CLUSTERS);
  const rows = shown.flatMap(({ cluster, state, used, reserved }) => {
    const standing = styled(state === CoverageState.CURRENT ? "green" : "yellow", word(CoverageState, state));
    const figures = resources.map((each) => [
      each,
      amount(each, used[each], currency),
      amount(each, reserved[each], currency),
    ]);
    return (figures.length > 0 ? figures : [[]]).map((row) => [cluster || NONE, standing, ...row]);
  });
  return [
    ...table(["CLUSTER", "STATE", "RESOURCE", "USED", "RESERVED"], rows),
    ...(total > shown.length ? [`and ${counted(total - shown.length, "more cluster")}`] : []),
  ];
}

/** The largest fraction of a limit that a cluster takes. */
export function weightOf({ used, reserved }: ClusterUsage, limits: Record<string, string>): number {
  const fractions = Object.entries(limits).map(
    ([resource, limit]) =>
      (magnitude(used[resource]) + magnitude(reserved[resource])) / (magnitude(limit) || 1),
  );
  return Math.max(0, ...fractions);
}
