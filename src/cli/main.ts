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
  quorate --context hub get quotas -A   Ask the service in a cluster, through your kubeconfig

Commands exit with 1 for a "no", and with 2 for a wrong call or a failure.`;

const linesOf = (text: string) => text.trimEnd().split("\n");

/** As with kubectl, the flags that choose a cluster may come first: `quorate --context hub get quotas`. */
function withCommandFirst(words: readonly string[]): readonly string[] {
  let start = 0;
  while (/^--(context|kubeconfig|service)(=|$)/.test(words[start] ?? ""))
    start += words[start]?.includes("=") ? 1 : 2;
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return [...words.slice(start, end), ...words.slice(0, start), ...words.slice(end)];
}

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
  const words = process.argv.slice(2);
  if (words[0] === "__complete")
    await print((await import("./completion.js")).complete(program, words.slice(1)));
  else await program.parseAsync(withCommandFirst(words), { from: "user" });
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) await remark(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
