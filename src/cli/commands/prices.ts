import { InvalidArgumentError, type Command } from "commander";
import { parseQuantity, type Quantity } from "../../model/quantity.js";
import { filenameFlag, flag } from "../flags/parsers.js";
import { printPrices } from "../prices/gather.js";

const EXAMPLES = `
Examples:
  quorate prices -f products.json -f spot.json > prices.yaml  From EC2's on-demand and spot prices
  quorate prices -f azure/ --discount 12.5                    From pages of Azure's retail prices`;

function parsePercent(text: string): Quantity {
  const [, number = ""] = /^(\d{1,2}(?:\.\d{1,6})?)%?$/.exec(text) ?? [];
  const percent = parseQuantity(number);
  if (typeof percent === "bigint") return percent;
  throw new InvalidArgumentError("Use a percentage below 100, like 12.5.");
}

export function define(command: Command): void {
  command
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(flag("--discount <percent>", "take this much off every price").argParser(parsePercent))
    .addHelpText("after", EXAMPLES)
    .action(printPrices);
}
