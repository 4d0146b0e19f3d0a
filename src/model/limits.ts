// The bounds on requests, and the units that they are written in.
import { Refusal } from "./refusal.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const MIB = 1024 * 1024;

/** `docs/api.md` lists these. */
export const LIMITS = {
  requestBytes: 4 * MIB,
  /** Messages in a request, or objects and arrays in its JSON. No request of well-formed parts has room for as many. */
  requestParts: 400_000,
  /** What gRPC clients take unless told otherwise. */
  answerBytes: 4 * MIB,
  /** Of one caller. A quarter of `waitingCommands`, so that one caller cannot fill that queue. */
  callsInFlight: { count: 2500, bytes: 64 * MIB },
  /** A stream keeps its decoded request for as long as it lasts, so these have fewer bytes. */
  streamsInFlight: { count: 10_000, bytes: 8 * MIB },
  asks: 1000,
  /** Half of `requestBytes`, so that a reservation, which repeats its asks, still fits in a response. */
  askBytes: 2 * MIB,
  shortfalls: 1000,
  warnings: 100,
  nodesInAsk: 100_000,
  replacedNodes: 1000,
  nodeGroups: 100,
  shapeEntries: 256,
  choices: 2000,
  quantityLength: 64,
  nameLength: 253,
  messageLength: 4096,
  expressionBytes: 4096,
  /** Of one request's expression, over all clusters together. */
  eligibilitySteps: 10_000_000,
  orders: 16,
  policyRules: 64,
  policyEntries: 256,
  validatorsInCluster: 64,
  openReservations: 100_000,
  ttl: 24 * HOUR,
  wait: 60 * SECOND,
  pageSize: 5000,
  manifestBytes: 256 * MIB,
  /** Entries of the price list, which is stored as one record. */
  prices: 50_000,
  rates: 1000,
  waitingCommands: 10_000,
  backupLineBytes: 3 * MIB,
  restoredLines: 500,
  bypass: 24 * HOUR,
  bypasses: 1000,
} as const;

export function tooManyParts(): Refusal {
  const complaint = `has more messages, objects or lists than the limit of ${LIMITS.requestParts}`;
  return new Refusal("LIMIT_EXCEEDED", `request: ${complaint}`);
}

export function requireAtMost(field: string, amount: number, limit: number, unit: string): void {
  if (amount > limit) {
    throw new Refusal("LIMIT_EXCEEDED", `${field}: ${amount} ${unit} is over the limit of ${limit}`);
  }
}
