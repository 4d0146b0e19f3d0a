// Polls, where a watcher would wait for events. Events miss a swapped symlink, a re-made folder and most
// network and container mounts, and after one we would still have to poll to learn that a save is over.
import { setTimeout as sleep } from "node:timers/promises";
import { pause } from "../runtime/waiting.js";
import type { FileError } from "./file-error.js";
import { list } from "./listing.js";
import { Readings, type Parse } from "./readings.js";
import { Settling } from "./settling.js";

const POLL_EVERY = 250;

export interface Snapshot<Content> {
  /** Each file's last good content. It is the same object for as long as the file is not parsed again. */
  readonly contents: ReadonlyMap<string, Content>;
  /** What is wrong now. None of it takes anything out of `contents`. */
  readonly errors: readonly FileError[];
  /** The one of `errors`, if any, that says that the path as a whole cannot be read. */
  readonly lost: FileError | undefined;
  /** In milliseconds. A change that is younger than this may not show yet. */
  readonly age: number;
}

export interface FollowOptions<Content> {
  /** A file, or a folder tree. */
  readonly path: string;
  /** Which files of a tree to read, by name. All that are not hidden, by default. */
  readonly wants?: (name: string) => boolean;
  readonly parse: Parse<Content>;
  /**
   * Called a few times a second, changed or not, so it is also the place to try again what failed.
   * Calls never overlap. Only the first may throw.
   */
  readonly onSnapshot: (snapshot: Snapshot<Content>) => Promise<void> | void;
}

export interface Following {
  /** Resolves once the last call of `onSnapshot` is over. */
  stop(): Promise<void>;
}

/** Resolves once the first snapshot has been handled. If that one has errors, rejects with the first. */
export async function follow<Content>(options: FollowOptions<Content>): Promise<Following> {
  const { path, wants = () => true, parse, onSnapshot } = options;
  const settling = new Settling();
  const readings = new Readings(parse);

  async function poll(): Promise<Snapshot<Content> | undefined> {
    const settled = settling.see(await list(path, wants), performance.now());
    if (!settled || !(await readings.update(settled.listing))) return undefined;
    const all = [...readings.byPath];
    const root = readings.byPath.get(path);
    return {
      contents: new Map(
        all.flatMap(([file, { content }]) => (content === undefined ? [] : [[file, content]])),
      ),
      errors: all.flatMap(([, { error }]) => error ?? []),
      lost: root?.stamp === undefined ? root?.error : undefined,
      age: performance.now() - settled.asOf,
    };
  }

  let first;
  while (!(first = await poll())) await sleep(POLL_EVERY);
  if (first.errors[0]) throw first.errors[0];
  await onSnapshot(first);

  const stopping = new AbortController();
  const running = (async () => {
    while (await pause(POLL_EVERY, stopping.signal)) {
      const snapshot = await poll();
      if (snapshot) await onSnapshot(snapshot);
    }
  })();
  return {
    async stop() {
      stopping.abort();
      await running;
    },
  };
}
