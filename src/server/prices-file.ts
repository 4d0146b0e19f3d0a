// The price list's file format.
import { readDocuments } from "../files/documents.js";
import { FileError } from "../files/file-error.js";
import { projectSelector } from "../kube/capacity-quota.js";
import { Field } from "../kube/fields.js";
import { LIMITS } from "../model/limits.js";
import { checkLabelValue, checkQualifiedName, HOSTNAME, HOURLY_COST } from "../model/names.js";
import { parseQuantity, type Quantity } from "../model/quantity.js";
import { parseSelector } from "../model/selector.js";
import { quote } from "../model/text.js";
import type { ListedPrice, PriceList, Rate } from "../quota/prices/price-list.js";
import { giveWay } from "../runtime/waiting.js";

const KEYS = ["currency", "prices", "rates"];
const CAPACITY_TYPES = ["spot", "on-demand"] as const;
/** Every other resource of a node has a prefix. A misspelt one would silently be free. */
const UNPREFIXED = /^(cpu|memory|ephemeral-storage|pods|nodes|hugepages-.+)$/;
/** With an exponent too, since that is how Helm and JSON writers spell a small number. */
const DECIMAL = /^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;

/** Throws FileError. */
export async function readPrices(bytes: Uint8Array, file: string): Promise<PriceList> {
  const [document, second] = readDocuments(bytes, file);
  if (!document) throw new FileError({ file }, 'is empty; it needs "currency", and "prices" or "rates"');
  if (second) throw new FileError({ file, line: second.line }, "starts a second document; keep to one");
  const { value, line, lineOf, keyLines } = document;
  await giveWay();

  const root = new Field(value);
  const check = (at = line) => {
    const [complaint] = root.complaints;
    if (complaint !== undefined) throw new FileError({ file, line: at }, complaint);
  };
  root.only(...KEYS);
  check(Array.from(keyLines).find(([key]) => !KEYS.includes(key))?.[1]);
  const currency = parseCurrency(root.at("currency"));
  check(keyLines.get("currency"));
  // A failed export may stop after the first line. Reading that as "none" would make every node free.
  if (root.at("prices").missing && root.at("rates").missing)
    root.complain('needs "prices" or "rates"; write "prices: []" for none');
  check();

  function listAt<V>(key: string, most: number, parse: (entry: Field) => V, identity: (item: V) => unknown) {
    const entries = root.at(key).items();
    if (entries.length > most)
      root.at(key).complain(`${entries.length} entries is over the limit of ${most}`);
    check(keyLines.get(key));
    const lines = new Map<unknown, number>();
    return entries.map((entry) => {
      const item = parse(entry);
      const [id, at] = [identity(item), lineOf(entry.value, keyLines.get(key))];
      if (lines.has(id)) entry.complain(`it is on line ${lines.get(id)} too; keep one`);
      check(at);
      lines.set(id, at);
      return item;
    });
  }
  return {
    currency,
    prices: listAt("prices", LIMITS.prices, parsePrice, offeringOf),
    rates: listAt("rates", LIMITS.rates, parseRate, ({ selector }) => JSON.stringify(selector)),
  };
}

/** Equal for two entries that price the same machines. */
export function offeringOf({ instanceType, capacityType, region }: ListedPrice): string {
  return `${instanceType} ${region ?? ""} ${capacityType ?? ""}`;
}

// Each of the functions below leaves what is wrong in its field's complaints.

export function parseCurrency(field: Field): string {
  const code = field.text();
  if (!Intl.supportedValuesOf("currency").includes(code))
    field.complain(
      `${code ? `${quote(code)} is not a currency code` : "is required"}; write one like USD or EUR`,
    );
  return code;
}

function parsePrice(entry: Field): ListedPrice {
  checkForCommas(entry);
  entry.only("instanceType", "capacityType", "region", "hourly");
  const [market, region] = [entry.at("capacityType"), entry.at("region")];
  const capacityType = CAPACITY_TYPES.find((each) => each === market.value);
  if (!capacityType && !market.missing)
    market.complain(`${quote(market.text())} is not "spot" or "on-demand"; leave it out for both`);
  return {
    instanceType: parseLabelValue(entry.at("instanceType")),
    ...(capacityType && { capacityType }),
    ...(!region.missing && { region: parseLabelValue(region) }),
    hourly: parseMoney(entry.at("hourly")),
  };
}

function parseRate(entry: Field): Rate {
  entry.only("selector", "hourly");
  const { selector, complaints } = parseSelector(projectSelector(entry.at("selector")), "selector");
  for (const complaint of complaints) entry.complain(complaint);
  if (selector.some(({ key }) => key === HOSTNAME))
    entry.at("selector").complain(`a rate cannot select by ${HOSTNAME}; give those nodes a label to share`);

  const hourly = entry.at("hourly");
  checkForCommas(hourly);
  const rates = hourly.entries().map(([resource, rate]) => {
    const isResource = resource.includes("/") ? resource !== HOURLY_COST : UNPREFIXED.test(resource);
    if (!isResource || checkQualifiedName(resource))
      hourly.complain(`${quote(resource)} is not a node's resource, such as cpu, memory or nvidia.com/gpu`);
    return [resource, parseMoney(rate)] as const;
  });
  if (rates.length === 0) hourly.complain("is required; write one like { cpu: 0.02 }");
  return { selector, hourly: new Map(rates) };
}

export function parseLabelValue(field: Field): string {
  const text = field.text();
  const complaint = text === "" ? "needs a value" : checkLabelValue(text);
  if (complaint) field.complain(complaint);
  return text;
}

/** From the digits as they were written. What is finer than a billionth is rounded up. */
export function parseMoney(field: Field): Quantity {
  const text = field.text().trim();
  const amount = DECIMAL.test(text) ? parseQuantity(text) : { complaint: whyNotMoney(text) };
  if (typeof amount === "bigint") return amount;
  field.complain(amount.complaint);
  return 0n;
}

function whyNotMoney(text: string): string {
  if (text === "") return "is required";
  if (/^[-−]/.test(text)) return "must not be negative";
  if (/\p{Sc}/u.test(text)) return `${quote(text)} has a currency sign; write the number alone`;
  if (/\d,\d/.test(text)) return `${quote(text)} has a comma; write a number like 1234.56`;
  return `${quote(text)} is not a price; write a number like 1234.56`;
}

/** Between braces, YAML reads `hourly: 55,04` as 55, and then a key "04" without a value. */
function checkForCommas(map: Field): void {
  const digits = map.keys().find((key) => /^\d/.test(key) && map.at(key).missing);
  if (digits !== undefined)
    map.complain(`a number has a comma before ${quote(digits)}; write one like 1234.56`);
}
