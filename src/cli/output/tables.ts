// One table for each kind of object that a cluster has.
import {
  NodePhase,
  ReservationState,
  Validity,
  type Denial,
  type Node,
  type Quota,
  type Reservation,
  type Usage,
  type Validator,
} from "../../../clients/typescript/index.js";
import { HOURLY_COST, INSTANCE_TYPE } from "../../model/names.js";
import { formatQuantity, parseQuantity, sum } from "../../model/quantity.js";
import { rowEach, table } from "./table.js";
import { styled, type Line, type Span } from "./terminal.js";
import {
  amount,
  asked,
  distance,
  expiry,
  causesOf,
  magnitude,
  money,
  NONE,
  notable,
  word,
  kindOf,
} from "../../phrases/words.js";
import { reasons, validity } from "./states.js";

const BAR_WIDTH = 10;

/** "#" is used and "+" is reserved. Only a limit with no headroom shows as full. */
function bar({ limits, used, reserved, headroom }: Usage, resource: string): Span {
  const [limit, inUse, held] = [
    magnitude(limits[resource]),
    magnitude(used[resource]),
    magnitude(reserved[resource]),
  ];
  const isFull = magnitude(headroom[resource]) === 0;
  const taken = isFull ? BAR_WIDTH : Math.min(Math.ceil(((inUse + held) * BAR_WIDTH) / limit), BAR_WIDTH - 1);
  const pluses = held > 0 ? Math.max(1, Math.round((taken * held) / (inUse + held))) : 0;
  const text = `[${"#".repeat(taken - pluses)}${"+".repeat(pluses)}${"-".repeat(BAR_WIDTH - taken)}]`;
  return styled(isFull ? "red" : taken >= 8 ? "yellow" : "green", text);
}

/** Such as "$212.40 of $250.00 an hour", with what is reserved. */
function spending({ used, reserved, limits, currency }: Usage): string {
  const parts = [used, reserved].map((each) => parseQuantity(each[HOURLY_COST] ?? "0"));
  const taken = formatQuantity(sum(parts.filter((each) => typeof each === "bigint")), HOURLY_COST);
  return `${amount(HOURLY_COST, taken, currency)} of ${amount(HOURLY_COST, limits[HOURLY_COST], currency)} an hour`;
}

export const USAGE_HEADINGS = ["RESOURCE", "USED", "RESERVED", "LIMIT", "HEADROOM", "USAGE"];

export function usageRows(usage: Usage | undefined): Line[][] {
  if (!usage) return [];
  return Object.keys(usage.limits)
    .sort()
    .map((resource) => {
      const figures = [usage.used, usage.reserved, usage.limits, usage.headroom];
      const of = (each: Record<string, string>) => amount(resource, each[resource], usage.currency);
      const notes = [
        ...(resource === HOURLY_COST ? [spending(usage)] : []),
        ...(Object.hasOwn(usage.overage, resource) ? [`over by ${of(usage.overage)}`] : []),
      ].join(", ");
      return [resource, ...figures.map(of), [bar(usage, resource), notes && ` ${notes}`]];
    });
}

/** Makes a table that can start each row with its cluster. */
function tableOf<Item extends { readonly cluster: string }>(
  headings: readonly string[],
  rowsOf: (item: Item) => Line[][],
) {
  return (items: readonly Item[], { withCluster = false } = {}): Line[] =>
    withCluster
      ? table(
          ["CLUSTER", ...headings],
          items.flatMap((item) => rowsOf(item).map((row) => [item.cluster, ...row])),
        )
      : table(headings, items.flatMap(rowsOf));
}

const QUOTA_HEADINGS = ["NAME", "GENERATION", "VALIDITY", "ENFORCED"];

function quotaRows({ name, latest, enforced, usage }: Quota, ...more: Line[]): Line[][] {
  const standing = [
    name,
    String(latest?.number),
    validity(latest?.validity ?? Validity.UNSPECIFIED),
    String(enforced?.number ?? NONE),
    ...more,
  ];
  const limits = usageRows(usage);
  // Every row names its quota, so that grep finds a whole answer.
  return limits.length > 0 ? limits.map((row) => [...standing, ...row]) : [standing];
}

export const quotaTable = tableOf<Quota>([...QUOTA_HEADINGS, ...USAGE_HEADINGS], (quota) => quotaRows(quota));

export function fleetQuotaTable(quotas: readonly Quota[]): Line[] {
  return table(
    [...QUOTA_HEADINGS, "CLUSTERS", "PROBLEMS", ...USAGE_HEADINGS],
    quotas.flatMap((quota) =>
      quotaRows(quota, String(quota.usage?.clusterCount ?? NONE), reasons(quota.problems)),
    ),
  );
}

export const validatorTable = rowEach<Validator>(
  ["NAME", "CLUSTER", "KIND", "REVISION", "MAY-REVOKE", "OWNER", "FLEET-QUOTAS"],
  (each) => [
    each.name,
    each.cluster,
    kindOf(each),
    String(each.revision),
    String(each.mayRevoke),
    each.owner,
    String(each.fleetQuotas),
  ],
);

export const reservationTable = tableOf<Reservation>(
  ["ID", "AUTOSCALER", "GROUP", "STATE", "OPEN", "GRANTED", "AGE", "EXPIRES"],
  ({ id, autoscaler, group, state, claimable, slots, createTime, expireTime }) => [
    [
      id,
      autoscaler || NONE,
      group || NONE,
      word(ReservationState, state) + (claimable ? ",Claimable" : ""),
      String(slots.reduce((sum, { open }) => sum + open, 0)),
      slots.map(({ granted, node }) => asked({ count: granted, node })).join(", "),
      distance(createTime),
      state === ReservationState.OPEN ? expiry(expireTime) : "-",
    ],
  ],
);

export const denialTable = tableOf<Denial>(
  ["AUTOSCALER", "GROUP", "AGE", "ASKED", "WHY"],
  ({ autoscaler, group, time, asks, dryRun, shortfalls, problems }) => [
    [
      autoscaler || NONE,
      group || NONE,
      distance(time),
      asks.map(asked).join(", ") + (dryRun ? " (dry run)" : ""),
      causesOf({ shortfalls, problems }).join("; "),
    ],
  ],
);

export function nodeTable(nodes: readonly Node[], options?: { withCluster?: boolean }): Line[] {
  const withCost = nodes.some(({ cost }) => cost);
  return tableOf<Node>(
    ["NAME", "PHASE", "TYPE", "CAPACITY", "RESERVATION", "PROBLEMS", ...(withCost ? ["HOURLY-COST"] : [])],
    ({ name, phase, shape, reservation, problems, cost }) => [
      [
        name,
        word(NodePhase, phase),
        shape?.labels[INSTANCE_TYPE] ?? NONE,
        notable(shape?.capacity ?? {}),
        reservation || NONE,
        reasons(problems),
        ...(withCost ? [money(cost)] : []),
      ],
    ],
  )(nodes, options);
}
