// The phrases that the service, its plug-ins and the command line all say alike.
import { HOUR, MINUTE, SECOND } from "./limits.js";
import { HOURLY_COST } from "./names.js";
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
  readonly currency?: string;
}

/** With `taken`, it says what fills the limit in place of what is left of it. */
export function describeShortfall<Amount extends Quantity | string>(
  {
    quota,
    resource,
    limit,
    headroom,
    needed,
    fleet,
    cluster,
    guaranteedTo = [],
    currency,
  }: Shortfall<Amount>,
  format: Format<Amount>,
  taken?: { readonly used: Amount; readonly reserved: Amount },
): string {
  // Money is never rounded here, or an ask that is a fraction of a cent too dear would seem to fit.
  const of = (amount: Amount) =>
    resource === HOURLY_COST ? formatMoney(amount, currency) : format(amount, resource);
  const figures = taken
    ? `${of(taken.used)} used, ${of(taken.reserved)} reserved, ${of(needed)} more`
    : `${of(headroom)} left, ${of(needed)}`;
  const kind = fleet || cluster === "*" ? "fleet quota" : "quota";
  const shares = `${guaranteedTo.length > 1 ? "shares" : "share"} ${guaranteedTo.map(quote).join(" and ")}`;
  const kept = guaranteedTo.length > 0 ? `, and the rest is guaranteed to the ${shares}` : "";
  return `${kind} ${quote(quota)} allows ${of(limit)} ${unitOf(resource)}: ${figures} asked for${kept}`;
}

/** What follows an amount in a sentence: "8 cpu", or "$250.00 an hour". */
export function unitOf(resource: string): string {
  return resource === HOURLY_COST ? "an hour" : resource;
}

/** Making one takes far longer than using it, and a table may have thousands of amounts. */
const moneyFormats = new Map<string, Intl.NumberFormat>();

/** Exact, such as "$212.40" or "$0.0042". Text must be a plain decimal. Without a price list there is no currency. */
export function formatMoney(amount: Quantity | string, currency = ""): string {
  const format =
    moneyFormats.get(currency) ??
    new Intl.NumberFormat("en-US", {
      ...(currency && { style: "currency", currency }),
      maximumFractionDigits: 9,
    });
  moneyFormats.set(currency, format);
  const decimal = typeof amount === "string" ? amount : formatQuantity(amount, HOURLY_COST);
  return format.format(decimal as `${number}`);
}

export function formatExact(quantity: Quantity, resource: string, currency?: string): string {
  return resource === HOURLY_COST ? formatMoney(quantity, currency) : formatQuantity(quantity, resource);
}

const CENT = ONE / 100n;
/** The clouds list most prices to four decimals. */
const PRICE_STEP = ONE / 10_000n;

/**
 * Exact where that is short. Real nodes have odd amounts of memory, and so odd costs by a rate. Those are rounded, and
 * marked with "~".
 */
export function formatRounded(quantity: Quantity, resource: string, currency?: string): string {
  if (resource === HOURLY_COST) {
    const rounded = quantity < CENT ? quantity : ((quantity + PRICE_STEP / 2n) / PRICE_STEP) * PRICE_STEP;
    return `${rounded === quantity ? "" : "~"}${formatMoney(rounded, currency)}`;
  }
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
