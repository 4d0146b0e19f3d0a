// Parses and formats Kubernetes quantities, such as "500m" and "16Gi", without rounding errors.
import { LIMITS } from "./limits.js";
import { HOURLY_COST } from "./names.js";
import { quote } from "./text.js";

/** An exact amount in billionths, which is as fine as Kubernetes goes. */
export type Quantity = bigint;

export const ONE: Quantity = 10n ** 9n;
const LARGEST: Quantity = (2n ** 63n - 1n) * ONE;

const POWERS_OF_TEN = new Map(
  Object.entries({ n: -9, u: -6, m: -3, "": 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }),
);
const POWERS_OF_TWO = new Map(Object.entries({ Ki: 10n, Mi: 20n, Gi: 30n, Ti: 40n, Pi: 50n, Ei: 60n }));
const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|([numkMGTPE]|[KMGTPE]i))?$/;

/** Exponents are clamped to this. Beyond it, a quantity of 64 digits is too large or rounds up to 1n anyway. */
const FARTHEST_EXPONENT = 100;

/** For text that is not a quantity, returns an error that says what to write. */
export function parseQuantity(text: string): Quantity | { readonly complaint: string } {
  if (text.length > LIMITS.quantityLength) {
    return { complaint: `a quantity may have at most ${LIMITS.quantityLength} characters` };
  }
  if (/^\d{1,18}$/.test(text)) return BigInt(text) * ONE;
  const match = SYNTAX.exec(text);
  if (!match) return { complaint: `${quote(text)} is not a quantity; ${remedyFor(text)}` };

  const [, sign, whole = "", fraction = "", exponent, suffix = ""] = match;
  const written = exponent === undefined ? (POWERS_OF_TEN.get(suffix) ?? 0) : Number(exponent);
  const power = Math.max(-FARTHEST_EXPONENT, Math.min(written, FARTHEST_EXPONENT)) + 9 - fraction.length;
  const digits = BigInt(whole + fraction) << (POWERS_OF_TWO.get(suffix) ?? 0n);
  const size = power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
  if (size > LARGEST) return { complaint: `${quote(text)} is too large; the most is 2^63 - 1` };
  return sign === "-" ? -size : size;
}

function remedyFor(text: string): string {
  const [, number, prefix] = /^(\d+(?:\.\d+)?) ?([kmgtp])i?b?$/i.exec(text) ?? [];
  if (number === undefined || prefix === undefined) return 'write one like "4", "500m" or "16Gi"';
  const upper = prefix.toUpperCase();
  return `use "${number}${upper === "K" ? "k" : upper}" or "${number}${upper}i"`;
}

/** The shortest exact spelling, in the units that people use for this resource. */
export function formatQuantity(amount: Quantity, resource: string): string {
  if (resource === HOURLY_COST) return asDecimal(amount);
  if (amount % ONE !== 0n) {
    if (amount % 1_000_000n === 0n) return `${amount / 1_000_000n}m`;
    return amount % 1000n === 0n ? `${amount / 1000n}u` : `${amount}n`;
  }
  const whole = amount / ONE;
  let shortest = String(whole);
  if (!isMeasuredInBytes(resource)) return shortest;
  for (const [suffix, unit] of BYTE_UNITS) {
    const spelling = `${whole / unit}${suffix}`;
    if (whole % unit === 0n && spelling.length < shortest.length) shortest = spelling;
  }
  return shortest;
}

/** Such as "212.4", which is a quantity too. */
function asDecimal(amount: Quantity): string {
  if (amount < 0n) return `-${asDecimal(-amount)}`;
  const fraction = String(amount % ONE)
    .padStart(9, "0")
    .replace(/0+$/, "");
  return `${amount / ONE}${fraction && "."}${fraction}`;
}

export function isMeasuredInBytes(resource: string): boolean {
  return /memory|storage|^hugepages-/.test(resource);
}

const BYTE_UNITS = [
  ...[...POWERS_OF_TWO].map(([suffix, power]) => [suffix, 1n << power] as const),
  ...["M", "G", "T", "P", "E"].map((suffix, index) => [suffix, 1000n ** BigInt(index + 2)] as const),
];

/** For a dividend of zero or more. */
export function divideUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + divisor - 1n) / divisor;
}

export function larger(a: Quantity, b: Quantity): Quantity {
  return a > b ? a : b;
}

export function smaller(a: Quantity, b: Quantity): Quantity {
  return a < b ? a : b;
}

export function sum(amounts: readonly Quantity[]): Quantity {
  return amounts.reduce((total, amount) => total + amount, 0n);
}

/** In the base unit, for history, where 15 digits are enough. */
export function toNumber(amount: Quantity): number {
  return Number(amount / ONE) + Number(amount % ONE) / Number(ONE);
}
