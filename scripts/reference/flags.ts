// The page on the command line, from the definitions that `--help` prints.
import { Command, type Option } from "commander";
import { COMMANDS } from "../../src/cli/commands.js";
import { code, page, prose, table } from "./markdown.js";

const INTRODUCTION = `# Command line

\`quorate serve\` runs the service, and most other commands call it. In a checkout, run them as \`npx quorate COMMAND\`.

- Most flags have an environment variable, which \`--help\` names: \`--max-surge\` is \`QUORATE_MAX_SURGE\`.
- The exit code is 0 for success or "yes". It is 1 for "no", such as no room or a rejected quota. It is 2 for a wrong call
  or a failure.
- \`-l\` takes kubectl's selectors, such as \`'pool=gpu,zone in (a,b),!spot'\`, without \`<\` and \`>\`.
- In a table, \`~\` marks a rounded quantity, and a usage bar shows used as \`#\` and reserved as \`+\`. JSON and YAML are
  exact, and are the API's messages where it has them. There is colour only on a terminal, and not under \`NO_COLOR\`.
- Commands go to the cluster \`local\` unless [a flag names others](fleet.md#choosing-clusters).`;

async function loadCommands(): Promise<Command[]> {
  const program = new Command("quorate");
  for (const [name, [description, load]] of Object.entries(COMMANDS))
    (await load()).define(program.command(name).description(description));
  return leavesOf(program);
}

const leavesOf = (command: Command): Command[] =>
  command.commands.length === 0 ? [command] : command.commands.flatMap(leavesOf);

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

const isCommon = (option: Option) => option.helpGroupHeading === "Common options:";

function rowOf(option: Option): string[] {
  const choices = option.argChoices ? `: ${option.argChoices.map(code).join(", ")}` : "";
  const byDefault = option.defaultValueDescription ?? (option.isBoolean() ? "" : (option.defaultValue ?? ""));
  const meaning = prose(option.description) + choices + (option.mandatory ? " (required)" : "");
  return [code(option.flags), code(String(byDefault)), meaning];
}

/** What `--help` prints after the flags. Commander has no getter for it. */
function examplesOf(command: Command): string {
  let help = "";
  command.configureHelp({ formatHelp: () => "" }).configureOutput({ writeOut: (text) => (help += text) });
  command.outputHelp();
  return help.trim();
}

const tableOf = (rows: string[][]) => table(["Flag", "Default", "Meaning"], rows);

function sectionOf(command: Command, common: string[][]): string[] {
  const operands = command.registeredArguments.map((each) => [
    code(each.name().toUpperCase()),
    "",
    prose(each.description) + (each.required ? "" : " (optional)"),
  ]);
  // A common flag is listed again where it differs, as `-o` does for `watch`.
  const isListed = (option: Option) =>
    isCommon(option) && common.some((row) => row.join() === rowOf(option).join());
  const rows = [...operands, ...command.options.filter((option) => !isListed(option)).map(rowOf)];
  const examples = examplesOf(command);
  return [
    `## ${nameOf(command)}`,
    `${prose(command.description())}.${command.options.some(isCommon) ? " It takes the [common flags](#common-flags)." : ""}`,
    ...(examples ? [`\`\`\`text\n${examples}\n\`\`\``] : []),
    ...(rows.length > 0 ? [tableOf(rows)] : []),
  ];
}

export async function flagsPage(): Promise<string> {
  const commands = await loadCommands();
  const common = commands
    .find((each) => each.name() === "get")!
    .options.filter(isCommon)
    .map(rowOf);
  const links = commands
    .map(nameOf)
    .map((name) => `[${name.replace("quorate ", "")}](#${name.replaceAll(" ", "-")})`);
  return page("src/cli/commands and scripts/reference/flags.ts", [
    INTRODUCTION,
    `The commands are ${links.join(", ")}.`,
    "## Common flags",
    tableOf(common),
    ...commands.flatMap((command) => sectionOf(command, common)),
  ]);
}
