import { hubIdentity, listingsOf } from "../../fleet/inventory/contacts.js";
import { entries } from "../../fleet/inventory/entries.js";
import type { State } from "../../ledger/state.js";
import { equal } from "../../model/equal.js";
import { LOCAL } from "../../model/scope.js";
import { pause } from "../../runtime/waiting.js";
import type { Access, Directory } from "./directory.js";
import { Member, type Fleet } from "./member.js";
import { Turns } from "./turns.js";

/** So that a large fleet does not start all its providers' programs in one instant. */
const STARTS_IN_A_ROUND = 20;

/** Keeps one Member running for each cluster that the hub lists. */
export class Members {
  readonly #running = new Map<string, Member>();
  /** Those of clusters that have left, until they have stopped. */
  readonly #leaving = new Map<string, Promise<void>>();
  readonly #fleet: Fleet;

  constructor(
    private readonly directory: Directory,
    fleet: Omit<Fleet, "turns">,
  ) {
    this.#fleet = { ...fleet, turns: new Turns() };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { mirror, timings } = this.#fleet;
    let done: { state: State; version: number } | undefined;
    while (await pause(timings.firstRetry, signal)) {
      const [{ state }, { version }] = [mirror, this.directory];
      if (done?.version === version && !state.differsFrom(done.state, entries)) continue;
      // Until the hub's identity is known, the hub itself could be taken for one more cluster.
      if (hubIdentity(state) !== "" && this.#reconcile(state)) done = { state, version };
    }
    await Promise.all([
      ...this.#leaving.values(),
      ...Array.from(this.#running.values(), (member) => member.stop()),
    ]);
  }

  /** Says whether all is done. */
  #reconcile(state: State): boolean {
    for (const [name, member] of this.#running) if (!state.get(entries, [name])) this.#dismiss(name, member);

    let [starts, isDone] = [0, true];
    for (const { name } of state.scan(entries, [])) {
      if (name === LOCAL) continue;
      const access = this.directory.accessTo(name, listingsOf(state, name));
      const member = this.#running.get(name);
      if (!access) isDone = false;
      if (!access || (member && isSame(member.access, access))) continue;
      if ("open" in access && ++starts > STARTS_IN_A_ROUND) return false;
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
