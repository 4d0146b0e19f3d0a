// Adds rows and episodes up to the answers that people ask for.
import { groupBy } from "../model/grouping.js";
import type { Refusals } from "../model/notes.js";
import { NODES } from "../model/resources.js";
import { compareText } from "../model/text.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { ALL_NODES } from "./node-totals.js";
import { addFigures, type Figure, type Row } from "./rows.js";

export interface QuotaReport {
  readonly cluster: string;
  readonly quota: string;
  readonly figure: Figure;
  readonly enforcedEpisodes: number;
  readonly shadowEpisodes: number;
  readonly coveringLimit: number;
}

/** Each row has the cluster's name that is to be shown first. `episodes` are those that the caller may see. */
export function quotaReports(rows: readonly Row[], episodes: readonly Refusals[]): QuotaReport[] {
  const byLimit = groupBy(episodes, ({ names, fleet, quota, resource }) =>
    [fleet ? FLEET : names[0], quota, resource].join(" "),
  );
  return rows.flatMap(({ names: [cluster = ""], key: quota, figures }) =>
    figures.map((figure) => {
      const own = byLimit.get([cluster, quota, figure.resource].join(" ")) ?? [];
      const shadowEpisodes = own.filter(({ shadow }) => shadow).length;
      const coveringLimit = own.reduce((most, { wanted }) => Math.max(most, wanted), figure.peak);
      return {
        cluster,
        quota,
        figure,
        enforcedEpisodes: own.length - shadowEpisodes,
        shadowEpisodes,
        coveringLimit,
      };
    }),
  );
}

export interface Showback {
  readonly name: string;
  readonly figures: readonly Figure[];
  readonly recorded: number;
}

/** By the values of `label`, or without one by cluster. */
export function showback(rows: readonly Row[], label: string): Showback[] {
  const whole = rows.filter(({ key }) => key === ALL_NODES);
  const recordedIn = new Map(
    whole.map(({ names, figures }) => [
      names[0],
      figures.find(({ resource }) => resource === NODES)?.recorded ?? 0,
    ]),
  );
  const groups = label
    ? groupBy(
        rows.filter(({ key }) => key.startsWith(`${label}=`)),
        ({ key }) => key.slice(label.length + 1),
      )
    : groupBy(whole, ({ names }) => names[0] ?? "");
  return Array.from(groups, ([name, own]) => ({
    name,
    figures: own.reduce<readonly Figure[]>((sum, { figures }) => addFigures(sum, figures), []),
    recorded: own.reduce((least, { names }) => Math.min(least, recordedIn.get(names[0]) ?? 0), Infinity),
  })).sort((a, b) => compareText(a.name, b.name));
}
