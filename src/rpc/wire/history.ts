import { timestampMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import {
  EventKind,
  type EventSchema,
  type QuotaReportSchema,
  type ResourceUseSchema,
  type ShowbackSchema,
} from "../../gen/quorate/v1/history_pb.js";
import type { Event } from "../../history/events.js";
import { UNPRICED } from "../../history/node-totals.js";
import type { QuotaReport, Showback } from "../../history/reports.js";
import { HOURLY, type Figure } from "../../history/rows.js";
import { HOUR, SECOND } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import { NODES } from "../../model/resources.js";
import { showTime, type Wire } from "./fields.js";

export const EVENT_KINDS: Record<Event["kind"], EventKind> = {
  limit: EventKind.LIMIT_CHANGED,
  validity: EventKind.VALIDITY_CHANGED,
  bypass: EventKind.BYPASS,
  nodes: EventKind.UNRESERVED_NODES,
  episode: EventKind.REFUSAL_EPISODE,
};

/** Within the time for which history is kept. `span` is how far back it goes when it is left out. */
export function parseStart(time: Timestamp | undefined, span: number, now: number): number {
  return Math.floor(Math.max(0, now - HOURLY.keptFor, Math.min(now, time ? timestampMs(time) : now - span)));
}

export function showUse({
  resource,
  currency,
  limit,
  peak,
  total,
  recorded,
  full = 0,
}: Figure): Wire<typeof ResourceUseSchema> {
  const mean = recorded > 0 ? total / recorded : peak;
  return {
    resource,
    currency,
    limit,
    peak,
    mean,
    recordedSeconds: recorded / SECOND,
    fullSeconds: full / SECOND,
  };
}

export function showReport({ figure, ...rest }: QuotaReport): Wire<typeof QuotaReportSchema> {
  return { ...rest, use: showUse(figure) };
}

export function showShowback({ name, figures, recorded }: Showback): Wire<typeof ShowbackSchema> {
  const hoursOf = (wanted: string) =>
    (figures.find(({ resource }) => resource === wanted)?.total ?? 0) / HOUR;
  const sizes = figures.filter(({ resource }) => ![NODES, UNPRICED, HOURLY_COST].includes(resource));
  const costs = figures.filter(({ resource }) => resource === HOURLY_COST);
  return {
    name,
    nodeHours: hoursOf(NODES),
    resourceHours: Object.fromEntries(sizes.map(({ resource, total }) => [resource, total / HOUR])),
    cost: Object.fromEntries(costs.map(({ currency = "", total }) => [currency, total / HOUR])),
    unpricedNodeHours: hoursOf(UNPRICED),
    recordedSeconds: recorded / SECOND,
  };
}

/** Its first name is the one to show. */
export function showEvent(
  { kind, time, names, quota, fleet, actor, message, episode }: Event,
  ongoing: boolean,
): Wire<typeof EventSchema> {
  return {
    ...{
      kind: EVENT_KINDS[kind],
      time: showTime(time),
      cluster: names[0],
      quota,
      fleetQuota: fleet,
      actor,
      message,
    },
    episode: episode && {
      ...{
        autoscaler: episode.autoscaler,
        group: episode.group,
        resource: episode.resource,
        shadow: episode.shadow,
      },
      ...{ endTime: showTime(episode.endTime), ongoing, denialCount: Math.min(episode.count, 2 ** 31 - 1) },
      ...{ largestAsk: episode.largest.amount, largestAskNodes: episode.largest.nodes },
      ...{ limit: episode.limit, currency: episode.currency },
    },
  };
}
