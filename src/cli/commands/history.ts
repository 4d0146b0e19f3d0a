import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import {
  EventSchema,
  GetUsageHistoryResponseSchema,
  type Event,
  type Quorate,
} from "../../../clients/typescript/index.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { KindArgument, sinceFlag } from "../flags/parsers.js";
import { answer, jsonOf } from "../output/data.js";
import { chart, eventTable, moment } from "../output/past.js";
import { remark, section } from "../output/terminal.js";
import { quotaNamed } from "../../phrases/words.js";
import { allFlag } from "../reach.js";
import { all, asClient, withClient, type Aimed, type ClientFlags } from "../session.js";

const MOST_EVENTS = 10;

const EXAMPLES = `
  quorate history quota general              Its use against its limits, and what happened to it
  quorate history fleetquota h100 --since 7d
  quorate history events -A                  Edits, bypasses and refusals, in every cluster`;

interface HistoryFlags extends ClientFlags {
  readonly since: number;
  readonly allNamespaces?: boolean;
}

export function define(command: Command): void {
  command
    .addArgument(new KindArgument(["quota", "fleetquota", "events"]))
    .argument("[name]", "the quota's")
    .addOption(sinceFlag("24h"))
    .addOption(allFlag());
  asClient(command, EXAMPLES).action((kind: string, name: string | undefined, flags: HistoryFlags) => {
    if (kind === "events")
      return withClient(flags.allNamespaces ? { ...flags, cluster: "" } : flags, (client) =>
        listEvents(client, name, flags),
      );
    if (name === undefined || flags.allNamespaces)
      throw new Error(`name one ${kind}, without -A; "quorate report" covers them all`);
    const where = kind === "fleetquota" ? { ...flags, cluster: FLEET, namespace: undefined } : flags;
    return withClient(where, (client, aimed) => draw(client, name, aimed));
  });
}

const startOf = ({ since }: HistoryFlags) => timestampFromMs(Math.max(0, Date.now() - since));
const dataOf = (events: readonly Event[]) => events.map((event) => jsonOf(EventSchema, event));

async function listEvents(client: Quorate, quota: string | undefined, flags: HistoryFlags): Promise<void> {
  const events = await all(client.listEvents({ quota, startTime: startOf(flags) }));
  if (events.length === 0 && flags.output === "table") return remark("No events found.");
  await answer(flags.output, { events: dataOf(events) }, () => eventTable(events));
}

async function draw(client: Quorate, quota: string, flags: HistoryFlags & Aimed): Promise<void> {
  const request = { quota, startTime: startOf(flags) };
  const [usage, listed] = await Promise.all([
    client.getUsageHistory(request),
    all(client.listEvents(request)),
  ]);
  // A cluster's events include those of a FleetQuota with the same name.
  const events = listed.filter(({ fleetQuota }) => fleetQuota === (flags.cluster === FLEET));
  // With no history either, a misspelt name is the likeliest cause.
  if (usage.periods.length + events.length === 0) await client.getQuota({ name: quota });

  const resources = [
    ...new Set(usage.periods.flatMap((period) => period.resources.map(({ resource }) => resource))),
  ];
  await answer(
    flags.output,
    { usage: jsonOf(GetUsageHistoryResponseSchema, usage), events: dataOf(events) },
    () => [
      ...(resources.length > 0
        ? resources
            .sort()
            .flatMap((resource) => ["", ...chart(usage, resource, events)])
            .slice(1)
        : [
            `No use of ${quotaNamed(quota, flags.cluster)} has been recorded since ${moment(usage.startTime)}.`,
          ]),
      ...(events.length > 0 ? section("Latest events", eventTable(events.slice(0, MOST_EVENTS))) : []),
    ],
  );
}
