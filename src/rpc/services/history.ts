import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { Archive } from "../../archive/archive.js";
import {
  EventSchema,
  QuotaReportSchema,
  ShowbackSchema,
  UsagePeriodSchema,
  type HistoryService,
} from "../../gen/quorate/v1/history_pb.js";
import { emptyCheckpoint, type Checkpoint, type Series } from "../../history/chronicle.js";
import { episodeKey } from "../../history/episodes.js";
import { eventOf, type Event } from "../../history/events.js";
import { quotaReports, showback } from "../../history/reports.js";
import {
  addFigures,
  DAY,
  FINE,
  HOURLY,
  RowSums,
  startOf,
  type Figure,
  type Row,
} from "../../history/rows.js";
import type { Ledger } from "../../ledger/ledger.js";
import { SECOND } from "../../model/limits.js";
import type { Refusals } from "../../model/notes.js";
import { invalid } from "../../model/refusal.js";
import { compareText, quote, sortedEntries } from "../../model/text.js";
import { namesOf } from "../../quota/bypass/bypasses.js";
import { seesOf } from "../access/authorizer.js";
import type { Call, Handlers } from "../handler.js";
import { HistoryFilter } from "../history-filter.js";
import { Page, PAGE_BYTES, sizeOf, takeSome, type PageRequest } from "../reading.js";
import { parseHomeName, parseText, required, showTime } from "../wire/fields.js";
import { EVENT_KINDS, parseStart, showEvent, showReport, showShowback, showUse } from "../wire/history.js";

const WEEK = 7 * DAY;
/** A page of events ends after this many entries, however few of their events it shows. */
const MOST_ENTRIES = 2000;

type Request = Omit<PageRequest, "atLeast"> & { readonly cluster: string };

export function historyService(
  ledger: Ledger,
  archive: Archive,
  labels: readonly string[] = [],
): Handlers<typeof HistoryService> {
  async function open(request: Request, { visibility }: Call, subject = "") {
    const cluster = request.cluster && parseHomeName(request.cluster);
    const page = await Page.open(ledger, { ...request, atLeast: "" }, `${cluster} ${subject}`);
    const saved = (await archive.checkpoint()) ?? emptyCheckpoint(ledger.now());
    return { page, saved, filter: new HistoryFilter(page.state, seesOf(visibility), cluster) };
  }

  async function sumOf(
    saved: Checkpoint,
    series: Series,
    from: number,
    wanted: (rows: readonly Row[]) => Row[],
  ): Promise<Row[]> {
    const sums = new RowSums();
    for await (const { rows } of archive.periods(saved, series, from)) sums.add(wanted(rows));
    return sums.rows;
  }

  /** One that has ended since the checkpoint was read is in both places, so they are told apart by their start. */
  async function episodesSince(saved: Checkpoint, from: number, filter: HistoryFilter): Promise<Refusals[]> {
    const found = new Map<string, Refusals>();
    const add = (event: Event) => {
      const { episode } = (event.episode && filter.event(event)) ?? {};
      if (episode && episode.endTime >= from)
        found.set(`${episodeKey(episode)} ${episode.startTime}`, episode);
    };
    saved.episodes.map(eventOf).forEach(add);
    for await (const { events } of archive.events(from)) events.forEach(add);
    return [...found.values()];
  }

  return {
    async getUsageHistory(request, call) {
      const [cluster, key] = [
        parseHomeName(request.cluster),
        parseText("quota", required("quota", request.quota)),
      ];
      const { page, saved, filter } = await open(request, call, key);
      const start = parseStart(request.startTime, DAY, ledger.now());
      // A later page keeps the first one's resolution.
      const isFine = page.after
        ? page.after[1] === FINE.name
        : ledger.now() - start <= FINE.keptFor + FINE.length;
      const [series, step] = isFine ? (["fineQuotas", FINE] as const) : (["hourlyQuotas", HOURLY] as const);

      const periods = new Map<string, readonly Figure[]>();
      const only = { names: namesOf(page.state, cluster), key };
      for await (const { startTime, rows } of archive.periods(saved, series, startOf(start, step), only)) {
        const time = new Date(startTime).toISOString();
        for (const { figures } of filter.rows(rows.filter((row) => row.key === key)))
          periods.set(time, addFigures(periods.get(time) ?? [], figures));
      }
      const { items, ...rest } = pageOf(page, periods, UsagePeriodSchema, step.name, (figures, time) => ({
        startTime: showTime(Date.parse(time)),
        resources: figures.map(showUse),
      }));
      return {
        periods: items,
        stepSeconds: step.length / SECOND,
        ...span(startOf(start, step), saved),
        ...rest,
      };
    },

    async listQuotaReports(request, call) {
      const { page, saved, filter } = await open(request, call);
      const from = startOf(parseStart(request.startTime, WEEK, ledger.now()), HOURLY);
      const rows = await sumOf(saved, "hourlyQuotas", from, (some) => filter.rows(some));
      const reports = quotaReports(rows, await episodesSince(saved, from, filter)).map(
        (each) =>
          [[each.cluster, each.quota, each.figure.resource, each.figure.currency].join(" "), each] as const,
      );
      const { items, ...rest } = pageOf(page, reports, QuotaReportSchema, "", showReport);
      return { reports: items, ...span(from, saved), ...rest };
    },

    async listShowback(request, call) {
      const label = parseText("label", request.label);
      const { page, saved, filter } = await open(request, call, label);
      const from = startOf(parseStart(request.startTime, WEEK, ledger.now()), HOURLY);
      const isWanted = ({ key }: Row) => key === "" || key.startsWith(`${label}=`);
      const rows = showback(
        await sumOf(saved, "hourlyNodes", from, (some) => filter.rows(some.filter(isWanted))),
        label,
      );
      if (label !== "" && rows.length === 0 && !labels.includes(label))
        throw invalid(
          "label",
          `${quote(label)} is not recorded; serve with --report-label, and it is from then on`,
        );
      const { items, ...rest } = pageOf(
        page,
        rows.map((each) => [each.name, each] as const),
        ShowbackSchema,
        "",
        showShowback,
      );
      return { rows: items, labels: [...labels], ...span(from, saved), ...rest };
    },

    async listEvents(request, call) {
      const quota = parseText("quota", request.quota);
      const kinds = new Set(request.kinds);
      const { page, saved, filter } = await open(request, call, quota);
      const from = parseStart(request.startTime, WEEK, ledger.now());
      const isWanted = (event: Event) =>
        ["", event.quota].includes(quota) &&
        (kinds.size === 0 || kinds.has(EVENT_KINDS[event.kind])) &&
        (event.episode?.endTime ?? event.time) >= from;

      // A token names the last batch that was shown whole, and how much of the next one was.
      const [done = "", skip = "0"] = page.after?.map(String) ?? [];
      if (!/^(|open|\d{1,15}-\d{1,15})$/.test(done)) throw invalid("page_token", "is not from this list");
      async function* batches() {
        if (done === "") yield { id: "open", events: saved.episodes.map(eventOf) };
        yield* archive.events(from, done.includes("-") ? done : undefined);
      }
      const shown = [];
      let [previous, entries, bytes] = [done, 0, 0];
      for await (const { id, events } of batches()) {
        for (let at = entries === 0 ? Number(skip) : 0; at < events.length; at++) {
          if (shown.length === page.size || bytes > PAGE_BYTES || entries === MOST_ENTRIES)
            return { events: shown, nextPageToken: page.endingAt([previous, String(at)]).nextPageToken };
          const event = isWanted(events[at] as Event) ? filter.event(events[at] as Event) : undefined;
          if (!event) continue;
          const wire = showEvent(event, id === "open");
          bytes += sizeOf(EventSchema, wire);
          shown.push(wire);
        }
        [previous, entries] = [id, entries + 1];
      }
      return { events: shown };
    },
  };
}

function span(from: number, { time }: Checkpoint) {
  return { startTime: showTime(from), endTime: showTime(Math.max(from, time)) };
}

/** A page of items that sort by a text. `mark` comes back as the second part of `page.after`. */
function pageOf<V, D extends DescMessage>(
  page: Page,
  all: Iterable<readonly [string, V]>,
  schema: D,
  mark: string,
  show: (item: V, key: string) => MessageInitShape<D>,
) {
  const [after] = page.after ?? [];
  const rest = sortedEntries(all).filter(
    ([key]) => after === undefined || compareText(key, String(after)) > 0,
  );
  const { items, cutAfter } = takeSome(rest, page.size, schema, ([key, item]) => show(item, key));
  return { items, nextPageToken: page.endingAt(cutAfter && [cutAfter[0], mark]).nextPageToken };
}
