import type { Command } from "commander";
import { filenameFlag, flag } from "../flags/parsers.js";
import { asClient } from "../session.js";
import type { ValidateFlags } from "../validation.js";

const EXAMPLES = `
  quorate validate -f quotas.yaml                            By the service's validators
  quorate validate -f quotas/ --validators validators.yaml   With no service, as in CI
  helm template . | quorate validate -f -

Exits with 0 if no quota is rejected, 1 if one is, and 2 if the files cannot be read or have no quota.`;

export function define(command: Command): void {
  command
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(flag("--validators <file>", "judge by these validators, with no service"));
  asClient(command, EXAMPLES).action(async (flags: ValidateFlags) => {
    // The rules and CEL take a while to load, and most commands need neither.
    await (await import("../validation.js")).validate(flags);
  });
}
