import type { Duration } from "@bufbuild/protobuf/wkt";
import {
  ReservationState,
  type AllowanceSchema,
  type Ask as WireAsk,
  type AskSchema,
  type DenialSchema,
  type ReservationSchema,
  type ReserveRequest,
  type ShortfallSchema,
  type Trim as WireTrim,
} from "../../gen/quorate/v1/capacity_pb.js";
import { LIMITS, MINUTE, requireAtMost } from "../../model/limits.js";
import { checkLabelValue } from "../../model/names.js";
import { formatQuantity } from "../../model/quantity.js";
import { invalid } from "../../model/refusal.js";
import { mapping, type Work } from "../../model/work.js";
import type { Request } from "../../quota/reservations/reserve.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import type { Denial } from "../../quota/decision/denials.js";
import type { Allowance, Ask, Reservation, Shortfall, Trim } from "../../quota/reservations/reservations.js";
import {
  check,
  parseClusterName,
  parseDuration,
  parseFilter,
  parseText,
  required,
  showTime,
  type Wire,
} from "./fields.js";
import { parseShape, showShape } from "./nodes.js";

const DEFAULT_TTL = 20 * MINUTE;

export function* parseReserve(request: ReserveRequest): Work<Request> {
  const asks = yield* parseAsks(request.asks);
  const bytes = (yield* mapping(asks, bytesOf)).reduce((sum, each) => sum + each);
  requireAtMost("asks", bytes, LIMITS.askBytes, "bytes");
  return {
    cluster: parseClusterName(request.cluster),
    id: request.dryRun && request.id === "" ? "" : parseReservationId(request.id),
    autoscaler: parseText("autoscaler", request.autoscaler),
    group: parseText("group", request.group),
    asks,
    ttl: parseTtl(request.ttl),
    claimable: request.claimable,
    dryRun: request.dryRun,
    enforced: request.enforced,
    nodeGroups: parseNodeGroups(request.nodeGroups),
    trim: request.trim && parseTrim(request.trim),
  };
}

function parseNodeGroups(ids: readonly string[]): string[] | undefined {
  requireAtMost("node_groups", ids.length, LIMITS.nodeGroups, "groups");
  return ids.length > 0 ? ids.map((id) => parseText("node_groups", id)) : undefined;
}

function parseTrim({ selector, excluded, upcoming }: WireTrim): Trim {
  requireAtMost("trim.excluded", excluded.length, LIMITS.nodeGroups, "selectors");
  requireAtMost("trim.upcoming", upcoming.length, LIMITS.asks, "reservations");
  for (const id of upcoming) check("trim.upcoming", checkLabelValue(id));
  return {
    selector: parseFilter(selector, "trim.selector"),
    excluded: excluded.map((each, index) => parseFilter(each, `trim.excluded[${index}]`)),
    upcoming: [...new Set(upcoming)],
    ready: false,
  };
}

/** No less than an ask takes in an answer, where its quantities are spelt out in full. */
function bytesOf({ shape, replaces }: Ask): number {
  const texts = [...shape.allLabels(), ...shape.undecided, ...shape.capacity.keys(), ...replaces].flat(2);
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 4, shape.capacity.size * 32);
}

export function parseReservationId(id: string): string {
  check("id", checkLabelValue(required("id", id)));
  return id;
}

export function parseTtl(ttl: Duration | undefined): number {
  const milliseconds = parseDuration("ttl", ttl, LIMITS.ttl) ?? DEFAULT_TTL;
  if (milliseconds === 0) throw invalid("ttl", "must be more than zero; leave it out for 20 minutes");
  return milliseconds;
}

export function* parseAsks(asks: readonly WireAsk[]): Work<Ask[]> {
  if (asks.length === 0) throw invalid("asks", "needs at least one ask");
  requireAtMost("asks", asks.length, LIMITS.asks, "asks");
  const replaced = asks.reduce((sum, ask) => sum + ask.replaces.length, 0);
  requireAtMost("asks.replaces", replaced, LIMITS.replacedNodes, "nodes");
  return yield* mapping(asks, (ask, index) => parseAsk(`asks[${index}]`, ask));
}

export function parseAsk(field: string, { node, count, minCount = count, replaces }: WireAsk): Ask {
  if (count < 1) throw invalid(`${field}.count`, "must be at least 1");
  requireAtMost(`${field}.count`, count, LIMITS.nodesInAsk, "nodes");
  if (minCount < 0 || minCount > count)
    throw invalid(`${field}.min_count`, `must be from 0 to the count, ${count}`);
  return {
    shape: parseShape(`${field}.node`, required(`${field}.node`, node)),
    count,
    minCount,
    replaces: replaces.map((name) => parseText(`${field}.replaces`, name, LIMITS.messageLength)),
  };
}

function showAsk({ shape, count, minCount, replaces }: Ask): Wire<typeof AskSchema> {
  return { node: showShape(shape), count, minCount, replaces: [...replaces] };
}

function showShortfall(shortfall: Shortfall, cluster: string): Wire<typeof ShortfallSchema> {
  const { quota, resource, currency } = shortfall;
  return {
    cluster: shortfall.fleet ? FLEET : cluster,
    guaranteedTo: [...(shortfall.guaranteedTo ?? [])],
    quota,
    generation: BigInt(shortfall.generation),
    resource,
    currency,
    limit: formatQuantity(shortfall.limit, resource),
    headroom: formatQuantity(shortfall.headroom, resource),
    needed: formatQuantity(shortfall.needed, resource),
  };
}

export function showAllowance(
  { count, shortfalls, problems = [] }: Allowance,
  cluster: string,
): Wire<typeof AllowanceSchema> {
  return {
    count,
    shortfalls: shortfalls.map((shortfall) => showShortfall(shortfall, cluster)),
    problems: [...problems],
  };
}

const STATES = {
  open: ReservationState.OPEN,
  filled: ReservationState.FILLED,
  released: ReservationState.RELEASED,
  expired: ReservationState.EXPIRED,
};

export function showReservation(reservation: Reservation, cluster: string): Wire<typeof ReservationSchema> {
  const { id, autoscaler, owner, group, claimable } = reservation;
  return {
    cluster,
    id,
    autoscaler,
    owner,
    group,
    claimable,
    trimReady: reservation.trim?.ready,
    slots: reservation.slots.map(({ ask, granted, open }) => ({
      node: showShape(ask.shape),
      granted: granted.count,
      open,
    })),
    state: STATES[reservation.state],
    createTime: showTime(reservation.createTime),
    expireTime: showTime(reservation.expireTime),
  };
}

export function showDenial(denial: Denial, cluster: string): Wire<typeof DenialSchema> {
  return {
    cluster,
    autoscaler: denial.autoscaler,
    group: denial.group,
    asks: denial.asks.map(showAsk),
    shortfalls: denial.shortfalls.map((shortfall) => showShortfall(shortfall, cluster)),
    problems: [...(denial.problems ?? [])],
    dryRun: denial.dryRun,
    time: showTime(denial.time),
  };
}
