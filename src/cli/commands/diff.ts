import type { Command } from "commander";
import type { DiffFlags } from "../diff.js";
import { filenameFlag } from "../flags/parsers.js";
import { asClient } from "../session.js";

const EXAMPLES = `
  quorate diff -f fleet-quotas.yaml              Verdicts, clusters that enter or leave, and who would be over
  quorate diff -f quotas/ --cluster eu/prod      The CapacityQuotas of one cluster

Exits with 0 if no quota differs, 1 if one does, and 2 for a failure. A quota that is not in the files is left out.`;

export function define(command: Command): void {
  command.addOption(filenameFlag().makeOptionMandatory());
  asClient(command, EXAMPLES).action(async (flags: DiffFlags) => {
    // The rules take a while to load, and help needs none of them.
    await (await import("../diff.js")).diff(flags);
  });
}
