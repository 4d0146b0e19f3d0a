import { Argument, type Command } from "commander";
import { print } from "../output/terminal.js";

const EXAMPLES = `
Examples:
  quorate completion bash > ~/.local/share/bash-completion/completions/quorate
  quorate completion fish > ~/.config/fish/completions/quorate.fish
  source <(quorate completion zsh)   In ~/.zshrc, after compinit

Only the script for bash has been run.`;

/** Each hands the words so far to `quorate __complete`, and offers file names if that offers nothing. */
const SCRIPTS = {
  bash: [
    `_quorate() { COMPREPLY=($(quorate __complete "\${COMP_WORDS[@]:1:COMP_CWORD}")); }`,
    "complete -o default -F _quorate quorate",
  ],
  zsh: [
    `_quorate() { compadd -- \${(f)"$(quorate __complete "\${(@)words[2,CURRENT]}")"} || _files }`,
    "compdef _quorate quorate",
  ],
  fish: [
    "function __quorate",
    "  set -l word (commandline -ct)",
    `  quorate __complete (commandline -opc)[2..] "$word" | string match -r '.+'; or __fish_complete_path "$word"`,
    "end",
    "complete -c quorate -f -a '(__quorate)'",
  ],
};

export function define(command: Command): void {
  command
    .addArgument(new Argument("<shell>", "bash, zsh or fish").choices(Object.keys(SCRIPTS)))
    .addHelpText("after", EXAMPLES)
    .action(async (shell: keyof typeof SCRIPTS) => {
      await print(SCRIPTS[shell]);
    });
}
