import { askerIn, obstacleIn, type Pair } from "../../fleet/assignments/asking.js";
import { assignmentsByCluster, objectOf, settingOf } from "../../fleet/assignments/records.js";
import { contacts } from "../../fleet/inventory/contacts.js";
import { entries } from "../../fleet/inventory/entries.js";
import { hubObjects } from "../../fleet/hub-objects.js";
import type { Writer } from "../../ledger/ledger.js";
import type { State } from "../../ledger/state.js";
import { equal } from "../../model/equal.js";
import { logAbout, LogOnce, type Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import { getCluster, HUB, syncOf } from "../../quota/clusters/clusters.js";
import type { Connections } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { causeOf, hasStatus, retryAfterOf } from "../../apiserver/kube-error.js";
import type { Timings } from "../../apiserver/timings.js";
import { NamespaceWatch } from "./namespace-watch.js";
import { reconcile } from "./reconcile.js";

export interface Context {
  readonly ledger: Pick<Writer, "state" | "now">;
  readonly connections: Connections;
  readonly timings: Timings;
  readonly log: Log;
  readonly signal: AbortSignal;
}

interface Known {
  readonly hub: readonly unknown[];
  readonly member: readonly unknown[];
}

/** Our last try at one assignment. */
interface Attempt {
  /** The inputs that it saw. If any of them changes, the assignment is reconciled again. */
  readonly known: Known;
  /** Infinity if nothing was left to do. */
  readonly retryAt: number;
  readonly backOff: BackOff;
  readonly errors: LogOnce;
}

/** The assignments to one name of a cluster, taken one at a time. */
export class WorkQueue {
  #attempts = new Map<string, Attempt>();
  #watch: NamespaceWatch | undefined;
  #seen: { state: State; version: number | undefined; retryAt: number } | undefined;
  readonly #log: Log;

  constructor(
    private readonly cluster: string,
    private readonly context: Context,
  ) {
    this.#log = logAbout(context.log, { cluster });
  }

  /** Those that need a look. It is cheap while nothing changes. */
  due(): Pair[] {
    const { ledger } = this.context;
    const [{ state }, now] = [ledger, ledger.now()];
    this.#followMember();
    const [seen, version] = [this.#seen, this.#watch?.versions.version];
    const isSame = seen && ![hubObjects, entries].some((table) => state.differsFrom(seen.state, table));
    if (isSame && seen.version === version && now < seen.retryAt) {
      // Move on to the new state, or an idle queue would keep the old one in memory.
      seen.state = state;
      return [];
    }

    const [before, due] = [this.#attempts, [] as Pair[]];
    let retryAt = Infinity;
    this.#attempts = new Map();
    for (const { namespace, cluster } of state.scan(assignmentsByCluster, [this.cluster])) {
      const [pair, last] = [{ namespace, cluster }, before.get(namespace)];
      if (!this.#mayAct(pair)) continue;
      if (last) this.#attempts.set(namespace, last);
      if (last && now < last.retryAt && equal(last.known, this.#knownOf(pair)))
        retryAt = Math.min(retryAt, last.retryAt);
      else due.push(pair);
    }
    this.#seen = due.length > 0 ? undefined : { state, version, retryAt };
    return due;
  }

  /** Never throws. */
  async work(pairs: readonly Pair[]): Promise<void> {
    for (const pair of pairs) if (!this.context.signal.aborted && this.#mayAct(pair)) await this.#try(pair);
  }

  stop(): void {
    this.#watch?.stop();
  }

  async #try(pair: Pair): Promise<void> {
    const { ledger, connections, timings, signal } = this.context;
    const [hub, member] = [connections.of(HUB)?.client, connections.ownClientOf(this.cluster)];
    if (!hub) return;
    const log = logAbout(this.#log, { namespace: pair.namespace });
    const [last, known] = [this.#attempts.get(pair.namespace), this.#knownOf(pair)];
    const backOff = last?.backOff ?? new BackOff(timings);
    const errors = last?.errors ?? new LogOnce(log);
    const retryIn = (wait: number) =>
      this.#attempts.set(pair.namespace, { known, retryAt: ledger.now() + wait, backOff, errors });
    try {
      const facts = await reconcile(pair, { ledger, hub, member, log });
      // If we acted on labels that the ledger has not seen, retry: it may never see them, and so never wake us.
      const isSettled = facts && equal([facts.namespace, facts.inventory, facts.object], known.hub);
      errors.reset();
      if (isSettled) backOff.reset();
      retryIn(isSettled ? Infinity : backOff.next());
    } catch (error) {
      // A conflict is routine: somebody else wrote first, and the next try reads what they wrote.
      if (hasStatus(error, 409) || signal.aborted) errors.reset();
      else errors.write(causeOf(error), `cannot keep an assignment: ${messageOf(error)}`);
      retryIn(backOff.next() + retryAfterOf(error));
    }
  }

  /** Acts only while the hub is CURRENT, since stale labels could delete a namespace. Inventory clean-up may go on. */
  #mayAct(pair: Pair): boolean {
    const { ledger } = this.context;
    const { state } = ledger;
    const setting = settingOf(state, pair);
    if (!objectOf(state, pair) && (!askerIn(setting) || obstacleIn(setting))) return false;
    const isCurrent = syncOf(state, getCluster(state, HUB), ledger.now()).state === "current";
    return isCurrent || setting.inventory?.deleting === true;
  }

  #knownOf(pair: Pair): Known {
    const { state } = this.context.ledger;
    const [{ namespace, inventory, entry }, object] = [settingOf(state, pair), objectOf(state, pair)];
    const version = this.#watch?.versions.get(object?.status.namespace?.name ?? "");
    return {
      hub: [namespace, inventory, object],
      member: [entry?.deleting, state.get(contacts, [this.cluster]), version],
    };
  }

  /** Watches the member's namespaces while it has assignments. When its client changes, all are due again. */
  #followMember(): void {
    const { connections, timings, ledger } = this.context;
    const client = this.#attempts.size > 0 ? connections.ownClientOf(this.cluster) : undefined;
    if (client === this.#watch?.client) return;
    this.stop();
    this.#watch =
      client &&
      new NamespaceWatch(client, {
        timings,
        log: this.#log,
        now: () => ledger.now(),
        stretch: () => connections.stretch,
      });
    this.#seen = undefined;
    for (const [namespace, last] of this.#attempts) this.#attempts.set(namespace, { ...last, retryAt: 0 });
  }
}
