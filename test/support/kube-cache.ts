// What a controller needs: a collection that is kept current, and a loop that acts on it.
import { setTimeout as delay } from "node:timers/promises";

/** Follows a collection. `onChange` gets each object as it is first seen or changes, and whether it is gone. */
export async function aCache(kube, path, onChange = () => undefined) {
  const objects = new Map();
  const gone = new Set();
  const stopping = new AbortController();

  function put(object, isGone = false) {
    const { uid, resourceVersion } = object.metadata;
    const known = objects.get(uid)?.metadata.resourceVersion ?? 0;
    if (gone.has(uid) || (!isGone && Number(known) >= Number(resourceVersion))) return object;
    objects.set(uid, object);
    if (isGone) objects.delete(uid);
    if (isGone) gone.add(uid);
    onChange(object, isGone);
    return object;
  }

  const first = await kube.call("GET", path);
  for (const object of first.items) put(object);

  // It resumes where it was and never lists again, so that no short-lived object goes unseen.
  let version = first.metadata.resourceVersion;
  let failure;
  async function follow() {
    while (!stopping.signal.aborted) {
      try {
        for await (const { type, object } of kube.watch(path, version, stopping.signal)) {
          if (type === "ERROR") throw new Error(object.message);
          version = object.metadata.resourceVersion;
          failure = undefined;
          put(object, type === "DELETED");
        }
      } catch (error) {
        failure = error;
        await delay(100);
      }
    }
  }
  void follow();

  return {
    list() {
      if (failure) throw new Error(`cannot follow ${path}: ${failure.message}`, { cause: failure });
      return [...objects.values()];
    },
    /** Takes the answer to a write, so that the writer need not wait to see it. */
    put,
    stop: () => stopping.abort(),
  };
}

/** Runs `step` again and again with a pause between. It gets a function to log with, and may fail. */
export function aLoop(pauseMs, step) {
  const lines = [];
  const log = (text) => lines.push(`${new Date().toISOString()} ${text}`);
  let stopped = false;
  const ended = (async () => {
    for (await delay(0); !stopped; await delay(pauseMs)) await step(log).catch((error) => log(error.message));
  })();
  return { log, output: () => lines.join("\n"), stop: () => ((stopped = true), ended) };
}
