import type { ReactNode } from "react";
import { useSession } from "../api/session.js";
import { SyncState, type Usage } from "../api/schema.js";
import type { Limit } from "../limits.js";
import { ClusterLink, QuotaLink } from "../location.js";
import { inUnits, resourceName } from "../units.js";
import { Badge, SyncBadge } from "./badges.js";
import { Meter } from "./meter.js";
import { Table, type Column } from "./table.js";

const amount = (title: string, field: "used" | "reserved" | "limit"): Column<Limit> => ({
  title,
  kind: "number",
  cell: (limit) => inUnits(limit.resource, limit[field], limit.usage.currency),
});

const OF_QUOTA: readonly Column<Limit>[] = [
  { title: "Quota", cell: ({ usage }) => <QuotaLink cluster={usage.cluster} name={usage.quota} /> },
  { title: "Where", cell: ({ usage }) => <Place usage={usage} /> },
];

const OF_LIMIT: readonly Column<Limit>[] = [
  { title: "Resource", cell: ({ resource }) => resourceName(resource) },
  { title: "Use", kind: "wide", cell: (limit) => <Meter limit={limit} /> },
  amount("Used", "used"),
  amount("Reserved", "reserved"),
  amount("Limit", "limit"),
];

interface LimitTableProps {
  readonly limits: readonly Limit[];
  readonly isOfOneQuota?: boolean;
  readonly empty: ReactNode;
}

export function LimitTable({ limits, isOfOneQuota, empty }: LimitTableProps) {
  const keyOf = ({ usage, resource }: Limit) => `${usage.cluster} ${usage.quota} ${resource}`;
  return (
    <Table
      rows={limits}
      columns={isOfOneQuota ? OF_LIMIT : [...OF_QUOTA, ...OF_LIMIT]}
      keyOf={keyOf}
      empty={empty}
    />
  );
}

/** It says so if the figures are not current, or the quota grants nothing whatever they are. */
function Place({ usage: { cluster, blocked } }: { usage: Usage }) {
  const sync = useSession().feed.picture?.clusters.get(cluster)?.sync;
  return (
    <>
      <ClusterLink name={cluster} /> {sync && sync.state !== SyncState.CURRENT && <SyncBadge sync={sync} />}
      {blocked && <Badge tone="bad">Grants nothing</Badge>}
    </>
  );
}
