// The phrases that the service, its plug-ins and the command line all say alike.
import { HOUR, MINUTE, SECOND } from "./limits.js";
import { formatQuantity, isMeasuredInBytes, ONE, type Quantity } from "./quantity.js";
import { quote } from "./text.js";

/** Rules have amounts as quantities, and clients as text. */
export type Format<Amount> = (amount: Amount, resource: string) => string;

interface Shortfall<Amount> {
  readonly quota: string;
  readonly resource: string;
  readonly limit: Amount;
  readonly headroom: Amount;
  readonly needed: Amount;
  /** Rules say that it is a FleetQuota's with `fleet`, and the API with the cluster "*". */
  readonly fleet?: boolean;
  readonly cluster?: string;
  readonly guaranteedTo?: readonly string[];
}

/** With `taken`, it says what fills the limit in place of what is left of it. */
export function describeShortfall<Amount>(
  { quota, resource, limit, headroom, needed, fleet, cluster, guaranteedTo = [] }: Shortfall<Amount>,
  format: Format<Amount>,
  taken?: { readonly used: Amount; readonly reserved: Amount },
): string {
  const of = (amount: Amount) => format(amount, resource);
  const figures = taken
    ? `${of(taken.used)} used, ${of(taken.reserved)} reserved, ${of(needed)} more`
    : `${of(headroom)} left, ${of(needed)}`;
  const kind = fleet || cluster === "*" ? "fleet quota" : "quota";
  const shares = `${guaranteedTo.length > 1 ? "shares" : "share"} ${guaranteedTo.map(quote).join(" and ")}`;
  const kept = guaranteedTo.length > 0 ? `, and the rest is guaranteed to the ${shares}` : "";
  return `${kind} ${quote(quota)} allows ${of(limit)} ${resource}: ${figures} asked for${kept}`;
}

/** Exact where that is short. Real nodes have odd amounts of memory, so those are rounded, and marked with "~". */
export function formatRounded(quantity: Quantity, resource: string): string {
  const exact = formatQuantity(quantity, resource);
  if (!isMeasuredInBytes(resource) || !/^\d{5}/.test(exact)) return exact;
  const bytes = Number(quantity / ONE);
  const power = Math.floor(Math.log2(bytes) / 10);
  if (power < 1) return exact;
  return `~${Number((bytes / 1024 ** power).toFixed(1))}${"KMGTPE".charAt(power - 1)}i`;
}

const UNITS = [
  ["d", 24 * HOUR],
  ["h", HOUR],
  ["m", MINUTE],
] as const;

/** Such as "5m". */
export function formatAge(milliseconds: number): string {
  const [suffix, unit] = UNITS.find(([, each]) => milliseconds >= 2 * each) ?? ["s", SECOND];
  return `${Math.round(milliseconds / unit)}${suffix}`;
}
