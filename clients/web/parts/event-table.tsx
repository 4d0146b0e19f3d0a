import type { ReactNode } from "react";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { EventKind, type Event } from "../api/schema.js";
import { ClusterLink, QuotaLink } from "../location.js";
import { inUnits, moment } from "../units.js";
import { Badge } from "./badges.js";
import { Table, type Column } from "./table.js";

const TITLES = new Map([
  [EventKind.LIMIT_CHANGED, "Limit"],
  [EventKind.VALIDITY_CHANGED, "Validity"],
  [EventKind.BYPASS, "Bypass"],
  [EventKind.UNRESERVED_NODES, "Unreserved"],
]);

const COLUMNS: readonly Column<Event>[] = [
  { title: "Time", cell: ({ time }) => <time>{moment(time)}</time> },
  { title: "Kind", cell: kindOf },
  { title: "Where", cell: ({ cluster }) => <ClusterLink name={cluster} /> },
  {
    title: "Quota",
    cell: ({ cluster, quota, fleetQuota }) =>
      quota && <QuotaLink cluster={fleetQuota ? FLEET : cluster} name={quota} />,
  },
  { title: "What happened", kind: "wide", cell: sentenceOf },
  { title: "By", cell: ({ actor }) => actor },
];

export function EventTable({ events, empty }: { events: readonly Event[]; empty: ReactNode }) {
  return <Table rows={events} columns={COLUMNS} empty={empty} />;
}

function kindOf({ kind, episode }: Event): ReactNode {
  if (!episode)
    return (
      <Badge tone={kind === EventKind.BYPASS ? "warning" : "plain"}>{TITLES.get(kind) ?? "Other"}</Badge>
    );
  return episode.shadow ? <Badge tone="warning">Would refuse</Badge> : <Badge tone="bad">Refused</Badge>;
}

function sentenceOf({ message, episode }: Event): string {
  if (!episode) return message;
  const largest = inUnits(episode.resource, episode.largestAsk, episode.currency);
  return `${message} Its largest ask was ${largest}, and its ${episode.ongoing ? "latest" : "last"} on ${moment(episode.endTime)}.`;
}
