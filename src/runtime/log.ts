import { pino } from "pino";
import { build } from "pino-pretty";
import type { Log } from "./logging.js";

/** To standard error: for people on a terminal, and as JSON otherwise. */
export function createLog(level: string): Log {
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  const destination = process.stderr.isTTY
    ? build({ destination: 2, sync: true, singleLine: true, colorize: !process.env.NO_COLOR })
    : pino.destination({ dest: 2, sync: true });
  return pino(options, destination);
}
