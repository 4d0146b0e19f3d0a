// The one way to the terminal, so that nobody's text can act on it.
import { styleText } from "node:util";
import { printable } from "../../model/text.js";

export type Style = "bold" | "dim" | "red" | "yellow" | "green";

export interface Styled {
  readonly text: string;
  readonly style: Style;
}

export type Span = string | Styled;
export type Line = Span | readonly Span[];

export function styled(style: Style, text: string): Styled {
  return { style, text };
}

export function spansOf(line: Line): readonly Span[] {
  return [line].flat();
}

/** How many columns a line takes. */
export function widthOf(line: Line): number {
  return render(line, false).length;
}

export function indented(lines: readonly Line[]): Line[] {
  return lines.map((line) => ["  ", ...spansOf(line)]);
}

export function section(heading: string, lines: readonly Line[]): Line[] {
  return ["", styled("bold", `${heading}:`), ...indented(lines)];
}

function render(line: Line, colour: boolean): string {
  const spans = spansOf(line).map((span) => {
    if (typeof span === "string") return printable(span);
    return colour ? styleText(span.style, printable(span.text)) : printable(span.text);
  });
  return spans.join("");
}

function write(stream: NodeJS.WriteStream, lines: readonly Line[]): Promise<boolean> {
  const colour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const text = lines.map((line) => `${render(line, colour).trimEnd()}\n`).join("");
  // The callback below is told too.
  if (stream.listenerCount("error") === 0) stream.on("error", () => undefined);
  return new Promise((resolve, reject) => {
    stream.write(text, (error) => {
      if (!error) resolve(true);
      else if (stream === process.stderr || (error as NodeJS.ErrnoException).code === "EPIPE") resolve(false);
      else reject(error);
    });
  });
}

/** Resolves once it is written, to false if nobody reads any more, which is no error. */
export function print(lines: readonly Line[]): Promise<boolean> {
  return write(process.stdout, lines);
}

/** To standard error, for what is not the answer itself. */
export async function remark(...lines: Line[]): Promise<void> {
  await write(process.stderr, lines);
}
