/** The part of a logger that we use. Each part of the service is handed one. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** The same log, with these fields on every line. */
export function logAbout(log: Log, subject: object): Log {
  const at = (level: keyof Log) => (fields: object, message: string) =>
    log[level]({ ...subject, ...fields }, message);
  return { info: at("info"), warn: at("warn"), error: at("error") };
}
