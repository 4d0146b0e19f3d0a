// Keeps the answer to a call up to date, at a pace that the service does not feel.
import { ConnectError, type CallOptions } from "@connectrpc/connect";
import { useEffect, useMemo, useState } from "react";
import { SECOND } from "../../../src/model/limits.js";
import type { Api } from "./api.js";
import { useSession } from "./session.js";

/** Even without a change in the feed, which has neither history nor bypasses. */
const REPEAT_AFTER = 10 * SECOND;
const LOOK_EVERY = SECOND / 4;
/** After a call, it rests this many times as long as the call took. */
const REST = 20;
const TIMEOUT = 30 * SECOND;

export interface Query<Value> {
  /** The latest answer, and when it came. It stays when a later call fails. */
  readonly answer?: { readonly value: Value; readonly time: number };
  readonly error?: ConnectError;
}

/**
 * `call` may depend only on what is in `key`. It is repeated when the feed shows a change in the cluster that it
 * `follows`, which is "" for all of them. History follows none.
 */
export function useQuery<Value>(
  key: readonly unknown[],
  call: (api: Api, options: CallOptions) => Promise<Value>,
  follows?: string,
): Query<Value> {
  const { api, feed } = useSession();
  // An answer to an earlier question, or for an earlier token, must not show even for a moment.
  const question = useMemo(() => Symbol(), [api, ...key]);
  const [latest, setLatest] = useState<Query<Value> & { readonly question?: symbol }>({});

  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    const mark = () => feed.markOf(follows ?? "none");
    let query: Query<Value> = {};
    let timer: number | undefined;

    async function ask(): Promise<void> {
      const [begun, seen] = [Date.now(), mark()];
      query = await call(api, { signal, timeoutMs: TIMEOUT }).then(
        (value) => ({ answer: { value, time: Date.now() } }),
        (error: unknown) => ({ answer: query.answer, error: ConnectError.from(error) }),
      );
      if (signal.aborted) return;
      setLatest({ ...query, question });

      const took = Date.now() - begun;
      const rested = Date.now() + Math.min(REST * took, query.error ? REPEAT_AFTER : Infinity);
      timer = window.setInterval(() => {
        const isDue = mark() !== seen || Date.now() > begun + REPEAT_AFTER;
        if (!isDue || Date.now() < rested || feed.connection.state !== "live") return;
        clearInterval(timer);
        void ask();
      }, LOOK_EVERY);
    }

    void ask();
    return () => {
      ended.abort();
      clearInterval(timer);
    };
  }, [question]);

  return latest.question === question ? latest : {};
}
