import { isatty } from "node:tty";
import { pino } from "pino";
import { build } from "pino-pretty";
import type { Log } from "./logging.js";

/** To standard error. Unless a format is given, it is text on a terminal and JSON otherwise. */
export function createLog(level: string, format = isatty(2) ? "text" : "json"): Log {
  const colorize = isatty(2) && !process.env.NO_COLOR;
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  const destination =
    format === "text"
      ? build({ destination: 2, sync: true, singleLine: true, colorize })
      : pino.destination({ dest: 2, sync: true });
  return pino(options, destination);
}
