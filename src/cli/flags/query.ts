// Requirements on properties, and orders, from the command line.
import { create } from "@bufbuild/protobuf";
import { InvalidArgumentError } from "commander";
import {
  OrderSchema,
  RequirementSchema,
  type Order,
  type Requirement,
} from "../../../clients/typescript/index.js";
import { wireSelector } from "../../model/selector.js";
import { parseList, parseSelectorFlag } from "./parsers.js";

const OPERATORS = new Map(
  Object.entries({
    "=": "In",
    "==": "In",
    "!=": "NotIn",
    ">": "Gt",
    ">=": "Ge",
    "<": "Lt",
    "<=": "Le",
    in: "In",
    notin: "NotIn",
  }),
);

const KEY = String.raw`(?<key>[^\s=!<>(),]+)`;
const PRESENCE = new RegExp(String.raw`^(?<not>!?)\s*${KEY}$`);
const COMPARISON = new RegExp(String.raw`^${KEY}\s*(?<sign>[=<>]=?|!=)\s*(?<value>.*)$`);
const CHOICE = new RegExp(String.raw`^${KEY}\s+(?<sign>in|notin)\s*\((?<choices>.*)\)$`);

/** One requirement to a flag, since a property's value may be any text, with commas too. */
export function parseProperty(text: string, earlier: readonly Requirement[] = []): Requirement[] {
  const term = [PRESENCE, COMPARISON, CHOICE].map((form) => form.exec(text.trim())?.groups).find(Boolean);
  if (!term) throw new InvalidArgumentError('Use one term like "gpus>=4", "region in (a,b)" or "!spot".');
  const { key, not, sign = "", value = [], choices } = term;
  const operator = OPERATORS.get(sign) ?? (not ? "DoesNotExist" : "Exists");
  const values = choices === undefined ? [value].flat() : parseList(choices);
  return [...earlier, create(RequirementSchema, { key, operator, values })];
}

export function parseOrder(text: string, earlier: readonly Order[] = []): Order[] {
  const descending = text.startsWith("-");
  return [...earlier, create(OrderSchema, { by: criterionOf(text.slice(Number(descending))), descending })];
}

function criterionOf(text: string) {
  const [, kind, value = ""] = /^(\w+):(.+)$/.exec(text) ?? [];
  if (text === "room" || text === "cost") return { case: text, value: true } as const;
  if (kind === "property") return { case: kind, value } as const;
  if (kind === "matching") return { case: kind, value: wireSelector(parseSelectorFlag(value)) } as const;
  throw new InvalidArgumentError(
    'Use room, cost, property:NAME or matching:SELECTOR, with "-" in front to reverse it.',
  );
}
