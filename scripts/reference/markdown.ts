/** Outside a code span, Markdown would take these characters for markup. */
export const prose = (text: string) =>
  text.replace(/`[^`]*`|[*<_]/g, (found) => (found.length > 1 ? found : `\\${found}`));

export const code = (text: string) => (text === "" ? "" : `\`${text}\``);

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export function page(source: string, blocks: readonly string[]): string {
  const warning = `<!-- Made from ${source} by "npm run generate:reference". Edit the source, not this page. -->`;
  return `${[warning, ...blocks].join("\n\n")}\n`;
}
