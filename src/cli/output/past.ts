// History for people: amounts that were averaged, spans of time, a chart and events.
import { timestampMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { Event, GetUsageHistoryResponse } from "../../../clients/typescript/index.js";
import { SECOND } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import { isMeasuredInBytes } from "../../model/quantity.js";
import { formatAge, formatMoney } from "../../model/wording.js";
import { FLEET, markedName } from "../../quota/counting/quota-ref.js";
import { table } from "./table.js";
import { styled, type Line, type Span } from "./terminal.js";

const [WIDTH, HEIGHT] = [72, 8];
const LEGEND = "# mean   : peak   - limit   ? not recorded   ! refusals";

const msOf = (time: Timestamp | undefined) => (time ? timestampMs(time) : 0);

export function moment(time: Timestamp | undefined): string {
  return `${new Date(msOf(time)).toISOString().slice(0, 16)}Z`;
}

export function rounded(resource: string, value: number, currency?: string): string {
  if (resource === HOURLY_COST) return formatMoney(value.toFixed(value < 1 ? 4 : 2), currency);
  const power = isMeasuredInBytes(resource) ? Math.min(6, Math.floor(Math.log2(Math.max(1, value)) / 10)) : 0;
  return `${Number((value / 1024 ** power).toFixed(2))}${power > 0 ? `${"KMGTPE".charAt(power - 1)}i` : ""}`;
}

export function lasting(seconds: number): string {
  return formatAge(seconds * SECOND);
}

/** A column for each few periods, with their highest peak and their mean. */
export function chart(history: GetUsageHistoryResponse, resource: string, events: readonly Event[]): Line[] {
  const [start, step] = [msOf(history.startTime), history.stepSeconds * SECOND];
  const periods = Math.floor((msOf(history.endTime) - start) / step) + 1;
  const each = Math.ceil(periods / WIDTH) * step;
  const columns = Array.from({ length: Math.ceil((periods * step) / each) }, (_, at) => {
    const [from, to] = [start + at * each, start + (at + 1) * each];
    const uses = history.periods
      .filter(({ startTime }) => from <= msOf(startTime) && msOf(startTime) < to)
      .flatMap(({ resources }) => resources.filter((use) => use.resource === resource));
    const recorded = uses.reduce((sum, use) => sum + use.recordedSeconds, 0);
    return {
      last: uses.at(-1),
      peak: Math.max(0, ...uses.map((use) => use.peak)),
      mean: uses.reduce((sum, use) => sum + use.mean * use.recordedSeconds, 0) / (recorded || 1),
      isRefused: events.some(
        ({ time, episode }) =>
          episode?.resource === resource && msOf(time) < to && msOf(episode.endTime) >= from,
      ),
    };
  });

  const top = Math.max(...columns.map(({ peak, last }) => Math.max(peak, last?.limit ?? 0))) || 1;
  const heightOf = (value: number) => Math.ceil((value / top) * HEIGHT - 1e-9);
  const currency = columns.findLast(({ last }) => last)?.last?.currency;
  const label = rounded(resource, top, currency);
  const axis = (text: string) => `${text.padStart(label.length)} `;
  const rows = Array.from({ length: HEIGHT }, (_, fromTop): Line => {
    const height = HEIGHT - fromTop;
    const cells = columns.map(({ last, peak, mean }): Span => {
      if (!last) return " ";
      const mark = heightOf(mean) >= height ? "#" : heightOf(peak) >= height ? ":" : "";
      if (mark) return height > heightOf(last.limit) ? styled("red", mark) : mark;
      return heightOf(last.limit) === height ? "-" : " ";
    });
    return [axis(fromTop === 0 ? label : ""), "|", ...cells];
  });
  const [first, last] = [moment(history.startTime), moment(history.endTime)];
  return [
    styled("bold", resource),
    ...rows,
    [
      axis("0"),
      "+",
      ...columns.map(({ last, isRefused }) => (isRefused ? styled("red", "!") : last ? "-" : "?")),
    ],
    `${axis("")} ${first}${last.padStart(Math.max(last.length + 1, columns.length - first.length))}`,
    styled("dim", `${axis("")} ${LEGEND}`),
  ];
}

export function eventTable(events: readonly Event[]): Line[] {
  const rows = events.map(({ time, cluster, quota, fleetQuota, actor, message, episode }) => {
    const more =
      episode &&
      ` Its largest ask was ${rounded(episode.resource, episode.largestAsk, episode.currency)}, and its ${episode.ongoing ? "latest" : "last"} at ${moment(episode.endTime)}.`;
    return [
      moment(time),
      cluster,
      markedName({ quota, fleet: fleetQuota && cluster !== FLEET }),
      actor,
      message + (more ?? ""),
    ];
  });
  return table(["TIME", "CLUSTER", "QUOTA", "BY", "EVENT"], rows);
}
