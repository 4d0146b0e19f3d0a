import { isatty } from "node:tty";
import { pino } from "pino";
import { build } from "pino-pretty";
import { printable } from "../model/text.js";
import type { Log } from "./logging.js";

/** To standard error. Unless a format is given, it is text on a terminal and JSON otherwise. */
export function createLog(level: string, format = isatty(2) ? "text" : "json"): Log {
  const colorize = isatty(2) && !process.env.NO_COLOR;
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    hooks: { streamWrite: format === "text" ? escapeForText : escapeJson },
  };
  const destination =
    format === "text"
      ? build({
          destination: 2,
          sync: true,
          singleLine: true,
          colorize,
          messageFormat: ({ msg }) => printable(String(msg)),
        })
      : pino.destination({ dest: 2, sync: true });
  return pino(options, destination);
}

/** JSON may carry U+009B and U+202E as they are, and a terminal that shows the log would act on them. */
function escapeJson(line: string): string {
  return `${printable(line.trimEnd())}\n`;
}

/** The formatter undoes JSON's escapes, so those of control characters are escaped again. Stacks keep their lines. */
function escapeForText(line: string): string {
  return escapeJson(line).replace(/\\./g, (escape) => (/[ubfrt]/.test(escape) ? `\\${escape}` : escape));
}
