// What `quorate prices` does.
import { dump } from "js-yaml";
import { readDocuments } from "../../files/documents.js";
import { FileError, type Place } from "../../files/file-error.js";
import { Field, isJsonObject } from "../../kube/fields.js";
import { LIMITS } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import { divideUp, formatQuantity, ONE, type Quantity } from "../../model/quantity.js";
import { quote, sortedEntries } from "../../model/text.js";
import { offeringOf, parseCurrency } from "../../server/prices-file.js";
import { readInputs, type Input } from "../flags/input.js";
import { print, remark } from "../output/terminal.js";
import { AZURE } from "./azure.js";
import { EC2_ON_DEMAND, EC2_SPOT } from "./ec2.js";
import type { CloudPrice, PriceSource } from "./price-source.js";

const SOURCES = [EC2_ON_DEMAND, EC2_SPOT, AZURE];
const WHOLE = 100n * ONE;

export interface PricesFlags {
  readonly filename: readonly string[];
  readonly discount?: Quantity;
}

interface Page {
  readonly place: Place;
  readonly source: PriceSource;
  readonly prices: readonly CloudPrice[];
  readonly isLast: boolean;
}

export async function printPrices({ filename, discount = 0n }: PricesFlags): Promise<void> {
  const pages = (await readInputs(filename)).flatMap(pagesIn);
  const currency = currencyOf(pages);
  const highest = new Map<string, CloudPrice>();
  for (const price of pages.flatMap(({ prices }) => prices))
    if (price.hourly > (highest.get(offeringOf(price))?.hourly ?? 0n)) highest.set(offeringOf(price), price);
  if (highest.size > LIMITS.prices)
    throw new Error(`${highest.size} prices is over the limit of ${LIMITS.prices}; give fewer regions`);

  for (const source of SOURCES) {
    const own = pages.filter((page) => page.source === source);
    if (own.length > 0 && !own.some(({ isLast }) => isLast))
      await remark(
        `warning: every page has a ${source.next}, so some prices are missing; give the later pages too`,
      );
  }
  const prices = sortedEntries(highest).map(([, { instanceType, capacityType, region, hourly }]) => ({
    instanceType,
    ...(capacityType && { capacityType }),
    region,
    hourly: formatQuantity(divideUp(hourly * (WHOLE - discount), WHOLE), HOURLY_COST),
  }));
  await print(dump({ currency, prices }, { flowLevel: 2, lineWidth: -1 }).trimEnd().split("\n"));
}

function pagesIn({ bytes, file }: Input): Page[] {
  const documents = readDocuments(bytes, file);
  if (documents.length === 0) throw new FileError({ file }, "is empty");
  return documents.map(({ value, line, lineOf }) => {
    const [page, place] = [new Field(value), { file, line }];
    const source = SOURCES.find(({ items }) => isJsonObject(value) && Array.isArray(value[items]));
    if (!source)
      throw new FileError(
        place,
        `is not the whole answer of "aws pricing get-products", "aws ec2 describe-spot-price-history" or Azure's Retail Prices API`,
      );
    const items = page.at(source.items).items();
    const prices = items.flatMap((item) => {
      const found = source.pricesIn(item);
      const [complaint] = item.complaints;
      if (complaint !== undefined) throw new FileError({ file, line: lineOf(item.value) }, complaint);
      // Zero stands for a machine that is not sold this way. As a price, it would let any number pass a limit.
      return found.filter(({ hourly }) => hourly > 0n);
    });
    return { place, source, prices, isLast: page.at(source.next).text() === "" };
  });
}

function currencyOf(pages: readonly Page[]): string {
  let first: string | undefined;
  for (const { place, prices } of pages)
    for (const currency of new Set(prices.map((price) => price.currency))) {
      const field = new Field(currency, [], "currency");
      first ??= parseCurrency(field);
      if (currency !== first)
        field.complain(`${quote(currency)} follows prices in ${first}; a list has only one`);
      const [complaint] = field.complaints;
      if (complaint !== undefined) throw new FileError(place, complaint);
    }
  if (first === undefined) throw new Error("found no hourly price of a Linux machine, on demand or spot");
  return first;
}
