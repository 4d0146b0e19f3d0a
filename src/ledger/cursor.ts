import { randomUUID } from "node:crypto";
import { invalid, Refusal } from "../model/refusal.js";
import { quote } from "../model/text.js";

/**
 * Names a commit. The id keeps a number from a lost or different history from being taken for ours.
 * Its first half is the same throughout a history, which tells an old cursor of ours from a stranger's.
 */
export interface Cursor {
  /** Increases whenever the store may have lost commits. A number can be used again in a later epoch. */
  readonly epoch: number;
  readonly number: number;
  readonly id: string;
}

const HALF = 12;

function randomHalf(): string {
  return randomUUID().slice(-HALF);
}

/** The head of an empty store. */
export function firstCursor(): Cursor {
  return { epoch: 0, number: 0, id: randomHalf() + randomHalf() };
}

export function nextCursor({ epoch, number, id }: Cursor): Cursor {
  return { epoch, number: number + 1, id: id.slice(0, HALF) + randomHalf() };
}

export function sameCursor(a: Cursor, b: Cursor): boolean {
  return a.epoch === b.epoch && a.number === b.number && a.id === b.id;
}

export function isBefore(a: Cursor, b: Cursor): boolean {
  return a.epoch === b.epoch ? a.number < b.number : a.epoch < b.epoch;
}

export function sameHistory(a: Cursor, b: Cursor): boolean {
  return a.id.slice(0, HALF) === b.id.slice(0, HALF);
}

export function formatCursor({ epoch, number, id }: Cursor): string {
  return `${epoch}-${number}-${id}`;
}

export function parseCursor(text: string, field: string): Cursor {
  const [, epoch, number, id] = /^(\d{1,15})-(\d{1,15})-([0-9a-f]{24})$/.exec(text) ?? [];
  if (id === undefined)
    throw invalid(field, `${quote(text)} is not a cursor; pass one from an earlier answer`);
  return { epoch: Number(epoch), number: Number(number), id };
}

export function outOfRange(cursor: Cursor, why: "trimmed" | "unknown"): Refusal {
  const cause = why === "trimmed" ? "is older than the history that is kept" : "is not from this history";
  return new Refusal(
    "CURSOR_OUT_OF_RANGE",
    `cursor ${formatCursor(cursor)} ${cause}; start again without it`,
  );
}
