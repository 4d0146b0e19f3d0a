#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf } from "../model/refusal.js";
import { COMMANDS } from "./commands.js";
import { print, remark } from "./output/terminal.js";
import { VERSION } from "../runtime/package.js";

// Stack traces then name lines of the source, for all that is loaded from here on.
process.setSourceMapsEnabled(true);

const EXAMPLES = `
Examples:
  quorate serve        Run the service on the example fleet
  quorate get quotas   How full each quota is
  quorate why          Why the cluster is not growing
  quorate eligible     Which clusters can take work

Commands exit with 1 for a "no", and with 2 for a wrong call or a failure.`;

const linesOf = (text: string) => text.trimEnd().split("\n");

const program = new Command("quorate")
  .description("One capacity quota, shared by every autoscaler in a Kubernetes fleet.")
  .version(VERSION)
  .addHelpText("after", EXAMPLES)
  .configureOutput({
    writeOut: (text) => void print(linesOf(text)),
    writeErr: (text) => void remark(...linesOf(text)),
  })
  .exitOverride();
for (const [name, [description, load]] of Object.entries(COMMANDS)) {
  const command = program.command(name).description(description);
  if (process.argv.includes(name)) (await load()).define(command);
}

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) await remark(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
