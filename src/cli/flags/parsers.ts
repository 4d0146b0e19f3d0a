import { Argument, InvalidArgumentError, Option } from "commander";
import { HOUR, MINUTE, SECOND } from "../../model/limits.js";
import { ONE, parseQuantity } from "../../model/quantity.js";
import { parseSelectorText } from "../../model/selector-text.js";
import type { Selector } from "../../model/selector.js";
import type { Address } from "../../runtime/listener.js";

/** An option that can also be set by its QUORATE_* environment variable. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `QUORATE_${option.name().toUpperCase().replaceAll("-", "_")}`;
  // Commander takes any value as "on", and QUORATE_INSECURE=false must not be. Empty counts as unset.
  const unset = option.isBoolean() ? /^(|0|false|no|off)$/i : /^$/;
  if (unset.test(process.env[variable] ?? "")) Reflect.deleteProperty(process.env, variable);
  return option.env(variable);
}

export function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InvalidArgumentError("Use HOST:PORT, like 127.0.0.1:7420.");
  return { host: bracketed ?? (plain || "0.0.0.0"), port: Number(port) };
}

/** Given again it starts afresh, so that a flag overrides its environment variable. */
export function parseServers(text: string): string[] {
  const servers = parseList(text);
  if (servers.some((each) => each.startsWith(":") || parseAddress(each).port === 0))
    throw new InvalidArgumentError("Use HOST:PORT, like 127.0.0.1:7420.");
  return servers;
}

export function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Use a whole number of zero or more.");
  return Number(text);
}

export function parseBytes(text: string): number {
  const amount = parseQuantity(text.replace(/(?<=[KkMGT]i?)B$/, ""));
  if (typeof amount !== "bigint" || amount < ONE) throw new InvalidArgumentError("Use a size, like 256Mi.");
  return Number(amount / ONE);
}

const TIME_UNITS = new Map(Object.entries({ ms: 1, s: SECOND, m: MINUTE, h: HOUR }));
const TIME_TERM = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** The longest that a timer can wait, in whole hours. */
const LONGEST_WAIT = 596 * HOUR;

/** In milliseconds. */
export function parseDuration(text: string): number {
  return durationUpTo(LONGEST_WAIT)(text);
}

export function sinceFlag(byDefault: string): Option {
  const parse = (text: string) =>
    parseAnyDuration(text.replace(/^(\d+(?:\.\d+)?)d/, (_, days) => `${Number(days) * 24}h`));
  return flag("--since <duration>", "how far back to go, such as 6h or 7d")
    .argParser(parse)
    .default(parse(byDefault), byDefault);
}

export function durationUpTo(longest: number): (text: string) => number {
  return (text) => {
    const duration = parseAnyDuration(text);
    if (duration > longest) throw new InvalidArgumentError(`Use at most ${longest / HOUR}h.`);
    return duration;
  };
}

function parseAnyDuration(text: string): number {
  const terms = [...text.matchAll(TIME_TERM)];
  const total = terms.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (TIME_UNITS.get(unit) ?? 0),
    0,
  );
  if (text.replace(TIME_TERM, "") === "" && total > 0) return Math.ceil(total);
  throw new InvalidArgumentError("Use a duration, like 30s, 20m or 1h30m.");
}

/** Giving the flag again narrows the selector. */
export function parseSelectorFlag(text: string, earlier: Selector = []): Selector {
  const selector = parseSelectorText(text);
  if ("complaint" in selector) throw new InvalidArgumentError(selector.complaint);
  return [...earlier, ...selector];
}

export function selectorFlag(description: string): Option {
  return flag("-l, --selector <selector>", description).argParser(parseSelectorFlag);
}

export function filenameFlag(description = 'a file, a folder or "-"'): Option {
  return flag("-f, --filename <path>", `${description}; may be repeated`).argParser(repeated);
}

export function addressFlag(flags: string, description: string, byDefault: string): Option {
  return flag(flags, description).argParser(parseAddress).default(parseAddress(byDefault), byDefault);
}

export function logLevelFlag(): Option {
  return flag("--log-level <level>", "the least that is logged")
    .choices(["info", "warn", "error"])
    .default("info");
}

/** For a flag that takes values with commas between, or may be given again. */
export function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((each) => each.trim())];
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** One of some kinds, in the singular or the plural and in any case, as kubectl takes them. */
export function matchKind(text: string, kinds: readonly string[]): string {
  const singular = (word: string) =>
    word
      .toLowerCase()
      .replace(/^capacity/, "")
      .replace(/ies$/, "y")
      .replace(/s$/, "");
  const kind = kinds.find((each) => singular(each) === singular(text));
  if (kind === undefined) throw new InvalidArgumentError(`Use one of ${kinds.join(", ")}.`);
  return kind;
}

export class KindArgument extends Argument {
  constructor(readonly kinds: readonly string[]) {
    super("<kind>", kinds.join(", "));
    this.argParser((text) => matchKind(text, kinds));
  }
}
