import { setImmediate } from "node:timers/promises";
import { NODE_POOLS, projectNodePool, type StoredPool } from "../../kube/karpenter/node-pool.js";
import type { State } from "../../ledger/state.js";
import { equal } from "../../model/equal.js";
import { SECOND } from "../../model/limits.js";
import type { Problem, SourceError } from "../../model/problem.js";
import type { Resources } from "../../model/resources.js";
import { denials, isNews, recordDenial, type Denial } from "../../quota/decision/denials.js";
import { instanceTypes } from "../../quota/counting/instance-types.js";
import { refusalsIn } from "../../quota/decision/refusals.js";
import { denialOf } from "../../quota/nodepools/demand.js";
import { differSlightly } from "../../quota/nodepools/drift.js";
import { limitsInTheWay, limitsToPublish } from "../../quota/nodepools/limits.js";
import { roomOfPool, type PoolRoom } from "../../quota/nodepools/room.js";
import { refusalForCost } from "../../quota/nodepools/steering.js";
import { priceLists } from "../../quota/prices/price-list.js";
import { poolMachines } from "../../quota/nodepools/usage.js";
import { slotSets } from "../../quota/reservations/reservations.js";
import { clusters } from "../../quota/clusters/clusters.js";
import { coverages, fleetUsages, limitsOver, usages, type Usage } from "../../quota/counting/usage.js";
import { byName, Cache } from "../../apiserver/cache.js";
import type { ApiResource } from "../../apiserver/discovery.js";
import { Informer, type Sink } from "../../apiserver/informer.js";
import { ignoreStatus } from "../../apiserver/kube-error.js";
import { TIMINGS } from "../../apiserver/timings.js";
import { FAILED_SCHEDULING } from "../../kube/karpenter/failed-scheduling.js";
import { PendingDemand } from "./pending-demand.js";
import type { Publisher, Target } from "./publisher.js";
import { writeLimits } from "./write-limits.js";

const NO_ROOM_KNOWN: PoolRoom = { types: [], resources: [] };
/** How long the published limits may lag behind a slight change in a FleetQuota's usage. */
const SLIGHT_LAG = 30 * SECOND;
/** Every table that `reconcile` looks at to decide whether a round is needed. */
const INPUTS = [
  clusters,
  slotSets.table,
  poolMachines.table,
  denials,
  usages,
  fleetUsages,
  coverages,
  instanceTypes,
  priceLists,
];

/** Keeps each NodePool's limits at its usage plus its room, and records a denial when they stop a pod. */
export class PoolPublisher implements Publisher {
  readonly subject = "limits on NodePools";
  readonly rights = 'the verb "patch" on "nodepools.karpenter.sh"';
  readonly interval = SECOND;
  readonly #pools = new Cache((object) => byName(projectNodePool(object)));
  readonly #demand = new PendingDemand();
  readonly #informers = new Map<ApiResource, Pick<Informer<unknown>, "progress">>();
  /** The inputs and the result of the last complete round, so that an unchanged round can be skipped. */
  #settled: { state: State; inputs: unknown; limits: Usage[]; time: number; problems: Problem[] } | undefined;
  /** What `reconcile` last saw, if only a change could give it more to do. A refusal or a lag ends with time alone. */
  #quiet: { state: State; version: number } | undefined;

  constructor(private readonly target: Target) {
    this.#watch(NODE_POOLS, this.#pools);
  }

  isSettled(): boolean {
    const [quiet, { state }] = [this.#quiet, this.target.term];
    if (quiet?.version !== this.#pools.version || this.#demand.hasNews || this.#errors().length > 0)
      return false;
    if (INPUTS.some((table) => state.differsFrom(quiet.state, table))) return false;
    // Move on to the new state, or an idle cluster would keep the old one in memory.
    quiet.state = state;
    if (this.#settled) this.#settled.state = state;
    return true;
  }

  async reconcile(isEnforced: boolean): Promise<Problem[]> {
    const { id, term } = this.target;
    const { state } = term;
    const pools = [...this.#pools.values()];
    const { version } = this.#pools;
    const refusals = pools.map(({ name }) => refusalForCost(state, id, name, term.now()));
    this.#quiet = undefined;
    const inputs = pools.length > 0 && [
      isEnforced,
      version,
      [...state.counts(slotSets, [id])],
      [...state.counts(poolMachines, [id])],
      refusals,
    ];
    const [limits, time] = [pools.length > 0 ? limitsOver(state, id) : [], term.now()];
    const last = this.#settled;
    const isSame =
      last &&
      equal(last.inputs, inputs) &&
      ![instanceTypes, priceLists].some((table) => state.differsFrom(last.state, table)) &&
      (time < last.time + SLIGHT_LAG ? differSlightly(last.limits, limits) : equal(last.limits, limits));
    this.#settled =
      isSame && !this.#demand.hasNews
        ? { ...last, state }
        : { state, inputs, limits, time, problems: await this.#round(pools, isEnforced) };
    const { problems } = this.#settled;

    const errors = this.#errors();
    if (errors.length === 0 && !refusals.some(Boolean) && equal(this.#settled.limits, limits))
      this.#quiet = { state, version };
    return [...errors.map(({ message }) => ({ reason: "LimitsNotPublished", message })), ...problems];
  }

  #errors(): SourceError[] {
    return [...this.#informers.values()].flatMap(({ progress }) => progress.error ?? []);
  }

  async #round(pools: readonly StoredPool[], isEnforced: boolean): Promise<Problem[]> {
    const { id, term, maxSurge } = this.target;
    const demand = this.#demand.look(term.now());
    const [problems, failures]: [Problem[], unknown[]] = [[], []];
    this.#settled = undefined;
    for (const pool of pools) {
      // A pool with hundreds of types takes milliseconds, and calls must not wait for dozens of those.
      await setImmediate();
      const room =
        isEnforced && !pool.isBypassed
          ? roomOfPool(term.state, id, pool, maxSurge, term.now())
          : NO_ROOM_KNOWN;
      if (room.resources.length > 0) this.#watch(FAILED_SCHEDULING, this.#demand);
      problems.push(...limitsInTheWay(pool.name, room, pool));
      // If one pool cannot be written, go on to the others and throw at the end.
      await this.#publish(pool, limitsToPublish(room, pool)).catch((error: unknown) => failures.push(error));

      const [denial] = demand.flatMap(
        (each) => (each.pool === pool.name && denialOf(id, pool, room, each)) || [],
      );
      if (denial) await this.#record(denial);
    }
    if (failures.length > 0) throw failures[0];
    return problems;
  }

  async #record(denial: Denial): Promise<void> {
    const { term, meters } = this.target;
    if (isNews(term.state, denial)) {
      await term.submit((draft) => recordDenial(draft, denial), denial.autoscaler);
      meters?.decided("limits", false, false);
      meters?.refused(refusalsIn(term.state, denial, false));
    }
    this.#demand.settle(denial.group);
  }

  async #publish(pool: StoredPool, limits: Resources): Promise<void> {
    if (equal(limits, pool.ours) && pool.applied.length === limits.size) return;
    // The pool may have been deleted, or somebody has just set one of these keys. The informer will show that.
    await writeLimits(this.target.connection.client, pool, limits).catch(ignoreStatus(404, 409));
  }

  #watch<Item>(resource: ApiResource, sink: Sink<Item>): void {
    if (this.#informers.has(resource)) return;
    const { connection, term, log, signal, stretch } = this.target;
    const context = {
      client: connection.client,
      timings: TIMINGS,
      log,
      signal,
      stretch,
      now: () => term.now(),
    };
    const informer = new Informer(resource, sink, context);
    this.#informers.set(resource, informer);
    void informer.run();
  }
}
