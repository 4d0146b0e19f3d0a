import { hubIdentity, listingsOf } from "../../fleet/inventory/contacts.js";
import { entries } from "../../fleet/inventory/entries.js";
import type { LastHeard } from "../../ledger/last-heard.js";
import type { State } from "../../ledger/state.js";
import { equal } from "../../model/equal.js";
import { LOCAL } from "../../model/scope.js";
import { pause } from "../../runtime/waiting.js";
import { stretchFor } from "../../apiserver/timings.js";
import { Confirmer } from "./confirmer.js";
import type { Access, Directory } from "./directory.js";
import { Member, type Fleet } from "./member.js";
import { Priority } from "./priority.js";
import { Starts } from "./starts.js";
import { Turns } from "./turns.js";

/** Of all members together. A call that must commit waits behind no more of theirs than this. */
const COMMANDS_QUEUED = 8;

/** Keeps one Member running for each cluster that the hub lists. */
export class Members {
  readonly #running = new Map<string, Member>();
  /** Those of clusters that have left, until they have stopped. */
  readonly #leaving = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #fleet: Fleet;
  readonly #priority: Priority;

  constructor(
    private readonly directory: Directory,
    { mirror, connections, timings, log }: Pick<Fleet, "mirror" | "connections" | "timings" | "log">,
    lastHeard?: LastHeard,
  ) {
    this.#fleet = {
      mirror: mirror.throttled(COMMANDS_QUEUED, this.#stopping.signal),
      // Not throttled, or members that are current would turn stale while many others start.
      confirmer: new Confirmer(mirror, timings, () => connections.stretch, log),
      turns: new Turns(),
      starts: new Starts(),
      connections,
      timings,
      log,
    };
    this.#priority = new Priority(lastHeard);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { mirror, connections, confirmer, starts, timings } = this.#fleet;
    const confirming = confirmer.run(signal);
    let done: { state: State; version: number } | undefined;
    while (await pause(timings.firstRetry, signal)) {
      if (starts.isAwaited) await this.#priority.refresh(mirror.now());
      const [{ state }, { version }] = [mirror, this.directory];
      starts.review((name) => this.#priority.rankOf(state, name));
      const isSettled = done?.version === version && !state.differsFrom(done.state, entries);
      // Until the hub's identity is known, the hub itself could be taken for one more cluster.
      if (isSettled || (hubIdentity(state) !== "" && this.#reconcile(state))) done = { state, version };
      connections.stretch = stretchFor(this.#running.size, timings);
    }
    const stopped = Array.from(this.#running.values(), (member) => member.stop());
    this.#stopping.abort();
    await Promise.all([confirming, ...this.#leaving.values(), ...stopped]);
  }

  /** Says whether all is done. */
  #reconcile(state: State): boolean {
    for (const [name, member] of this.#running) if (!state.get(entries, [name])) this.#dismiss(name, member);

    let isDone = true;
    for (const { name } of state.scan(entries, [])) {
      if (name === LOCAL) continue;
      const access = this.directory.accessTo(name, listingsOf(state, name));
      const member = this.#running.get(name);
      if (!access) isDone = false;
      if (!access || (member && isSame(member.access, access))) continue;
      this.#running.set(
        name,
        new Member(name, access, this.#fleet, member?.stop() ?? this.#leaving.get(name)),
      );
    }
    return isDone;
  }

  #dismiss(name: string, member: Member): void {
    this.#running.delete(name);
    const stopped = member.stop().then(() => {
      if (this.#leaving.get(name) === stopped) this.#leaving.delete(name);
    });
    this.#leaving.set(name, stopped);
  }
}

function isSame(a: Access, b: Access): boolean {
  return "open" in a && "open" in b ? a.material === b.material : equal(a, b);
}
