// Amounts and times as people read them, such as "312 GiB" and "$41.20/h".
import { timestampMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import { HOURLY_COST } from "../../src/model/names.js";
import { isMeasuredInBytes, parseQuantity, toNumber } from "../../src/model/quantity.js";
import { formatMoney } from "../../src/model/wording.js";
import type { Cost } from "./api/schema.js";

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const RESOURCE_NAMES = new Map([
  ["cpu", "CPU"],
  ["memory", "Memory"],
  ["nodes", "Nodes"],
  [HOURLY_COST, "Cost"],
]);

const figures = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const moments = new Intl.DateTimeFormat("en-US", {
  ...{ month: "short", day: "numeric" },
  ...{ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" },
});

export function figure(value: number): string {
  return figures.format(value);
}

export function numberOf(quantity = "0"): number {
  const parsed = parseQuantity(quantity);
  return typeof parsed === "bigint" ? toNumber(parsed) : NaN;
}

export function resourceName(resource: string): string {
  return RESOURCE_NAMES.get(resource) ?? resource;
}

export function money(value: number, currency?: string): string {
  return formatMoney(value.toFixed(value < 1 ? 4 : 2), currency);
}

/** `amount` is a Kubernetes quantity, or a number in the resource's base unit. */
export function inUnits(resource: string, amount: string | number = 0, currency?: string): string {
  const value = typeof amount === "string" ? numberOf(amount) : amount;
  if (resource === HOURLY_COST) return `${money(value, currency)}/h`;
  if (!isMeasuredInBytes(resource) || value === 0) return figure(value);
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${figure(value / 1024 ** power)} ${BYTE_UNITS[power] ?? ""}`;
}

/** Such as "8 CPU, 32 GiB, 1 nvidia.com/gpu". Every node reports a dozen more resources, of no interest here. */
export function sizeOf(capacity: Readonly<Record<string, string>> = {}): string {
  return ["cpu", "memory", ...Object.keys(capacity).filter((resource) => resource.includes("/"))]
    .filter((resource) => numberOf(capacity[resource]) > 0)
    .map((each) => inUnits(each, capacity[each]) + (each === "memory" ? "" : `\u00a0${resourceName(each)}`))
    .join(", ");
}

export interface Price extends Pick<Cost, "currency" | "unpricedCount"> {
  readonly hourly: string | number;
}

/** Undefined if the service has no price list. */
export function totalOf(costs: readonly (Cost | undefined)[]): Price | undefined {
  const known = costs.filter((cost) => cost !== undefined);
  return (
    known[0] && {
      currency: known[0].currency,
      hourly: known.reduce((sum, { hourly }) => sum + numberOf(hourly), 0),
      unpricedCount: known.reduce((sum, { unpricedCount }) => sum + unpricedCount, 0),
    }
  );
}

export function priceOf(price: Price | undefined): string {
  if (!price) return "–";
  const known = inUnits(HOURLY_COST, price.hourly, price.currency);
  if (price.unpricedCount === 0) return known;
  return Number(price.hourly) === 0 ? "No price" : `At least ${known}`;
}

export function msOf(time: Timestamp | undefined): number {
  return time ? timestampMs(time) : 0;
}

/** In the browser's time zone. */
export function moment(time: Timestamp | number | undefined): string {
  return moments.format(typeof time === "number" ? time : msOf(time));
}

/** Such as "2 h 5 min". */
export function lasting(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  const both = hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
  return both.replace(/ 0 \w+$/, "");
}
