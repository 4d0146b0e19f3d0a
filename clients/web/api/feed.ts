// Follows the feed for as long as the page can be seen, and says whether what it has is live.
import { Code, ConnectError } from "@connectrpc/connect";
import { SECOND } from "../../../src/model/limits.js";
import { clusterOf } from "../../../src/phrases/changes.js";
import type { Api } from "./api.js";
import { Picture, PICTURED } from "./picture.js";
import { Kind, type Change, type WatchResponse } from "./schema.js";

/** Changes of these kinds are listed as activity. */
const LISTED = [
  ...[Kind.QUOTA, Kind.FLEET_QUOTA, Kind.VALIDATOR],
  ...[Kind.RESERVATION, Kind.DENIAL, Kind.NODE, Kind.MACHINE_GROUP],
];
const MOST_RECENT = 1000;
/** The service sends something every 5 seconds. */
const SILENCE = 12 * SECOND;
const RETRY_AFTER = SECOND;
/** However many changes come, the page is drawn no more often than this. */
const DRAW_EVERY = SECOND / 4;

export type Connection =
  | { readonly state: "connecting" | "live" }
  | { readonly state: "lost"; readonly cause: string }
  /** The token is missing, has expired, or may read nothing. */
  | { readonly state: "refused"; readonly error: ConnectError };

export interface Seen {
  readonly number: number;
  readonly change: Change;
}

export class Feed {
  connection: Connection = { state: "connecting" };
  /** Undefined until the first has been read through. */
  picture: Picture | undefined;
  /** When the picture was last known to be current. */
  heardTime = 0;
  /** Oldest first. */
  readonly recent: Seen[] = [];
  #changeCount = 0;
  /** For each cluster, the count at its latest change. */
  readonly #changed = new Map<string, number>();
  #connectedAtCount = 0;
  readonly #listeners = new Set<() => void>();
  #version = 0;
  #drawing: number | undefined;

  constructor(private readonly api: Api) {}

  /** Gives the way to stop. A hidden tab lets go of its stream, since browsers allow a host only six connections. */
  start(): () => void {
    let following: AbortController | undefined;
    const followIfVisible = () => {
      following?.abort();
      following = new AbortController();
      if (!document.hidden) void this.#keepFollowing(following.signal);
      else if (this.connection.state === "live") this.#become({ state: "lost", cause: "the tab was hidden" });
    };
    followIfVisible();
    document.addEventListener("visibilitychange", followIfVisible);
    return () => {
      document.removeEventListener("visibilitychange", followIfVisible);
      following?.abort();
    };
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  readonly version = (): number => this.#version;

  /** Differs whenever something may have changed in this cluster, or with no name anywhere. */
  markOf(cluster: string): number {
    return Math.max(this.#connectedAtCount, cluster ? (this.#changed.get(cluster) ?? 0) : this.#changeCount);
  }

  async #keepFollowing(signal: AbortSignal): Promise<void> {
    const isStopped = () => signal.aborted;
    while (!isStopped()) {
      const error = await this.#follow(signal).then(
        () => new ConnectError("the service ended the feed"),
        (thrown: unknown) => ConnectError.from(thrown),
      );
      if (isStopped()) return;
      const isRefused = [Code.Unauthenticated, Code.PermissionDenied].includes(error.code);
      this.#become(isRefused ? { state: "refused", error } : { state: "lost", cause: error.rawMessage });
      if (isRefused) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER * (1 + Math.random())));
    }
  }

  /** Every connection starts afresh, since the service may have a new ledger, and the caller other rights. */
  async #follow(signal: AbortSignal): Promise<void> {
    const picture = new Picture();
    let cursor = "";
    for await (const response of this.#watch(PICTURED, "", signal)) {
      for (const change of response.changes) picture.apply(change);
      if ((cursor = response.cursor)) break;
    }
    if (cursor === "") return;
    [this.picture, this.heardTime, this.#connectedAtCount] = [picture, Date.now(), ++this.#changeCount];
    this.#become({ state: "live" });

    // The other kinds only from here on, as their present state would list every node.
    for await (const { changes } of this.#watch([...PICTURED, ...LISTED], cursor, signal)) {
      for (const change of changes) {
        picture.apply(change);
        this.#note(change);
      }
      this.heardTime = Date.now();
      this.#drawing ??= window.setTimeout(() => this.#draw(), DRAW_EVERY);
    }
  }

  async *#watch(kinds: Kind[], cursor: string, stopped: AbortSignal): AsyncIterable<WatchResponse> {
    const ended = new AbortController();
    const awaitNext = () => setTimeout(() => ended.abort("the service has gone silent"), SILENCE);
    let timer = awaitNext();
    try {
      const signal = AbortSignal.any([stopped, ended.signal]);
      for await (const response of this.api.feed.watch({ kinds, cursor }, { signal })) {
        clearTimeout(timer);
        yield response;
        timer = awaitNext();
      }
    } finally {
      clearTimeout(timer);
      ended.abort();
    }
  }

  #note(change: Change): void {
    const { object } = change;
    const number = ++this.#changeCount;
    this.#changed.set(object.case === "cluster" ? object.value.name : clusterOf(object), number);
    if (object.case?.toLowerCase().endsWith("usage")) return;
    if (this.recent.push({ number, change }) > MOST_RECENT) this.recent.shift();
  }

  #become(connection: Connection): void {
    this.connection = connection;
    this.#draw();
  }

  #draw(): void {
    clearTimeout(this.#drawing);
    this.#drawing = undefined;
    this.#version++;
    for (const listener of this.#listeners) listener();
  }
}
