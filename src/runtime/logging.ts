import { merge } from "../model/merge.js";

/** The part of a logger that we use. Each part of the service is handed one. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** The same log, with these fields on every line. */
export function logAbout(log: Log, subject: object): Log {
  const at = (level: keyof Log) => (fields: object, message: string) =>
    log[level](merge(subject, fields), message);
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/** For loops that retry: an error that comes back on every try is logged only the first time. */
export class LogOnce {
  #last: string | undefined;

  constructor(
    private readonly log: Log,
    private readonly level: keyof Log = "warn",
  ) {}

  /** Logs the line unless the one before had the same `key`. Pass a key if the message does not name the error. */
  write(fields: object, message: string, key = message): void {
    if (key !== this.#last) this.log[this.level](fields, message);
    this.#last = key;
  }

  /** Call it after a success, so that the same error is logged again if it returns. True if there was one. */
  reset(): boolean {
    const hadError = this.#last !== undefined;
    this.#last = undefined;
    return hadError;
  }
}
