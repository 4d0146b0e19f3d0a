import { InvalidArgumentError, Option } from "commander";
import { ONE, parseQuantity } from "../model/quantity.js";
import type { Address } from "../rpc/transports/listener.js";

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

export function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Use a whole number of zero or more.");
  return Number(text);
}

export function parseBytes(text: string): number {
  const amount = parseQuantity(text.replace(/(?<=[KkMGT]i?)B$/, ""));
  if (typeof amount !== "bigint" || amount < ONE) throw new InvalidArgumentError("Use a size, like 256Mi.");
  return Number(amount / ONE);
}
