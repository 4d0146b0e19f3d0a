// What may come next on a command line, from the same definitions that parse it.
import type { Command, Option } from "commander";
import { KindArgument } from "./flags/parsers.js";

/** The last of `words` is the one that is being typed, and may be empty. */
export function complete(program: Command, words: readonly string[]): string[] {
  let command = program;
  let operands = 0;
  /** A flag whose value comes next. */
  let open: Pick<Option, "argChoices"> | undefined;
  for (const word of words.slice(0, -1)) {
    const subcommand = command.commands.find((each) => each.name() === word);
    // Bash makes three words of `--output=json`.
    if (open) open = word === "=" ? open : undefined;
    else if (word.startsWith("-")) open = takesValue(command, word);
    else if (subcommand) command = subcommand;
    else operands++;
  }

  const typed = words.at(-1) ?? "";
  const argument = command.registeredArguments[operands];
  const flags = command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long }) => long ?? []);
  const others =
    argument instanceof KindArgument
      ? argument.kinds
      : (argument?.argChoices ?? command.commands.map((each) => each.name()));
  const candidates = open ? (open.argChoices ?? []) : typed.startsWith("-") ? flags : others;
  return candidates.filter((each) => each.startsWith(typed));
}

function takesValue(command: Command, word: string): Pick<Option, "argChoices"> | undefined {
  // Such as --context, which may come before the command that defines it.
  if (!command.parent) return word.includes("=") ? undefined : {};
  return command.options.find(({ long, short, required }) => required && [long, short].includes(word));
}
