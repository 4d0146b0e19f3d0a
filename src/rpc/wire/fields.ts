// Small fields that many messages have, in and out.
import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs, type Duration, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { LabelSelector } from "../../gen/quorate/v1/selector_pb.js";
import { LIMITS, requireAtMost, SECOND } from "../../model/limits.js";
import { isDnsLabel } from "../../model/names.js";
import { invalid, Refusal } from "../../model/refusal.js";
import { isClusterName, isScope, type Scope } from "../../model/scope.js";
import { parseSelector, type Selector, type WrittenSelector } from "../../model/selector.js";
import { quote } from "../../model/text.js";

export type Wire<D extends DescMessage> = MessageInitShape<D>;

/** Refuses with a complaint from one of the model's checks, if there is one. */
export function check(field: string, complaint: string | undefined): void {
  if (complaint !== undefined) throw invalid(field, complaint);
}

export function required<T>(field: string, value: T | undefined): T {
  if (value === undefined || value === "") throw invalid(field, "is required");
  return value;
}

export function parseText(field: string, text: string, longest: number = LIMITS.nameLength): string {
  requireAtMost(field, text.length, longest, "characters");
  return text;
}

export function parseClusterName(text: string): string {
  if (isClusterName(text)) return text;
  const complaint = text === "" ? "is required" : `${quote(text)} is not a cluster's name`;
  throw invalid("cluster", `${complaint}; use "local" or "namespace/name"`);
}

/** Where a quota is: a cluster, or "*" for a FleetQuota. */
export function parseHomeName(text: string): string {
  return text === "*" ? text : parseClusterName(text);
}

/** Empty for all. */
export function parseInventory(text: string): string {
  return parseNamespace("inventory", text);
}

/** It may be empty. */
export function parseNamespace(field: string, text: string): string {
  if (text === "" || isDnsLabel(text)) return text;
  throw invalid(field, `${quote(text)} is not a namespace's name`);
}

export function parseScope(field: string, text: string): Scope {
  if (isScope(text)) return text;
  const complaint = text === "" ? "is required" : `${quote(text)} names no clusters`;
  throw invalid(field, `${complaint}; use "local", "namespace/name", "namespace/*" or "*"`);
}

export function parseNotNegative(field: string, value: number | bigint): number {
  if (value < 0) throw invalid(field, "must not be negative");
  return Number(value);
}

/** In milliseconds. */
export function parseDuration(
  field: string,
  duration: Duration | undefined,
  longest: number,
): number | undefined {
  if (!duration) return undefined;
  const milliseconds = Number(duration.seconds) * SECOND + duration.nanos / 1e6;
  requireAtMost(field, parseNotNegative(field, milliseconds) / SECOND, longest / SECOND, "seconds");
  return Math.ceil(milliseconds);
}

export function writtenSelector(selector: LabelSelector | undefined): WrittenSelector {
  return {
    matchLabels: new Map(Object.entries(selector?.matchLabels ?? {})),
    matchExpressions: (selector?.matchExpressions ?? []).map(({ key, operator, values }) => ({
      key,
      operator,
      values,
    })),
  };
}

/** For a selector that filters an answer. One in a quota's spec is judged, not refused. */
export function parseFilter(written: LabelSelector | undefined, field = "selector"): Selector {
  const { selector, complaints } = parseSelector(writtenSelector(written), field);
  requireAtMost(field, selector.length, LIMITS.shapeEntries, "requirements");
  const [complaint] = complaints;
  if (complaint !== undefined) throw new Refusal("INVALID_FIELD", complaint);
  return selector;
}

export function showTime(time: number): Timestamp {
  return timestampFromMs(time);
}
