// The two ConfigMaps of the autoscaler that the expander reads, with the autoscaler's own rights.
import { SECOND } from "../../../model/limits.js";
import { LogOnce, type Log } from "../../../runtime/logging.js";
import { messageOf } from "../../../model/refusal.js";
import { pause } from "../../../runtime/waiting.js";

const READ_EVERY = 2 * SECOND;

/** Gives one key of a ConfigMap in the autoscaler's namespace. */
export type ReadConfigMap = (name: string, key: string) => Promise<string>;

export interface Following {
  readonly name: string;
  readonly key: string;
  /** What does not work while it cannot be read, for the log message. */
  readonly meanwhile: string;
  readonly use: (text: string) => Promise<void> | void;
}

/** Polls the ConfigMap in the background until the signal aborts, so that no expander call waits for it. */
export async function follow(
  read: ReadConfigMap,
  { name, key, meanwhile, use }: Following,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const errors = new LogOnce(log);
  do {
    try {
      await use(await read(name, key));
      errors.reset();
    } catch (error) {
      const cause = messageOf(error);
      if (!signal.aborted)
        errors.write({ configMap: name, cause }, `cannot use a ConfigMap, so ${meanwhile}`, cause);
    }
  } while (await pause(READ_EVERY, signal));
}
