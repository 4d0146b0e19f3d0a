// One deployment, from its start, through its faults, to a last look at what it holds.
import { setMaxListeners } from "node:events";
import { SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { aPolicy, aReporter } from "../support/builders.js";
import { chanceFrom } from "./chance.js";
import { deploy } from "./deployment.js";
import { kindsFor } from "./faults.js";
import { CLUSTERS, MEMBERS, QUOTAS } from "./fleet.js";
import { END_MARK, History, Stall } from "./history.js";
import { injectFaults } from "./injector.js";
import { nextGrant, nextVerdict } from "./progress.js";
import { abandon, hesitate, launch, settle } from "./workload/autoscalers.js";
import { Caller } from "./workload/caller.js";
import { edit, readBack, register } from "./workload/editor.js";
import { REPORTER } from "./workload/facts.js";
import { readFeed } from "./workload/reader.js";

/** How long the service may take over any one thing that is awaited of it. */
const PATIENCE_MS = 60_000;

/** Each cluster has an autoscaler for each of these. */
const HABITS = [hesitate, hesitate, launch];

/** Gives the history's `events`, and the processes' `logs`. `main` is the program, if not the one that is built. */
export async function playRound({
  seed,
  topology,
  source = "manifests",
  count,
  kinds = kindsFor({ topology, source }),
  main,
  slow = 1,
  until,
  onFault,
}) {
  const history = new History(slow * PATIENCE_MS);
  history.listen((event) => event.type === "fault" && onFault?.(event));
  const deployment = await deploy({ topology, source, main, history });
  const chance = chanceFrom(seed);
  const [writers, readers] = [1, 2].map(() => new Crowd({ deployment, history, chance, slow }));
  try {
    await Promise.all(deployment.replicas.map((replica) => replica.start()));
    await begin(writers, readers, history);
    const administrator = writers.caller("administrator");
    await injectFaults({
      count,
      until,
      kinds,
      deployment,
      history,
      administrator,
      chance: chance.fork("faults"),
    });
    await writers.stop();
    await end(readers, deployment, history);
  } catch (error) {
    if (error instanceof Stall) history.record("stalled", { awaited: error.message });
    else history.record("broke", { error: error.stack });
  } finally {
    await Promise.all([writers.stop(), readers.stop()]).finally(() => deployment.stop());
  }
  return { events: history.events, logs: deployment.logs() };
}

async function begin(writers, readers, history) {
  const founder = writers.caller("founder");
  await history.within("a registration", register(founder, aReporter(REPORTER, { fleetQuotas: true })));
  for (const cluster of CLUSTERS)
    await history.within(`${cluster} to be read`, untilCurrent(founder, cluster));
  readers.add("reader-1", readFeed);
  readers.add("reader-2", readFeed);
  readers.add("slow-reader", (caller) => readFeed(caller, { awayMs: 3000 }));

  // Until a generation is enforced, nothing limits a grant.
  for (const quota of QUOTAS) writers.repeat(`editor-${quota.name}`, edit, quota);
  await Promise.all(QUOTAS.map((quota) => nextVerdict(history, quota)));

  const settling = MEMBERS.map((member, at) => settle(writers.caller(`settler${at}`), member));
  await history.within("the members' first nodes", Promise.all(settling));
  CLUSTERS.forEach((cluster, place) =>
    HABITS.forEach((habit, at) => writers.repeat(`${habit.name}${place}${at}`, habit, cluster)),
  );
  writers.repeat("abandon", abandon, MEMBERS[0]);
  await nextGrant(history);
}

async function untilCurrent(caller, cluster) {
  const isCurrent = async () => {
    const { answer } = await caller.call("GetCluster", ({ inventory }, options) =>
      inventory.getCluster({ cluster }, options).catch(() => undefined),
    );
    return answer?.cluster.sync.state === SyncState.CURRENT;
  };
  while (!(await isCurrent())) await caller.sleep(100, 100);
}

/** New readers take the state from each replica, one of them fresh from Redis. Then all read to the same commit. */
async function end(readers, { replicas }, history) {
  await replicas[0].kill();
  await replicas[0].start();
  for (const first of replicas) {
    const name = `last-reader-${first.name}`;
    readers.add(name, (caller) => readFeed(caller, { first }));
    await history.next("the present state", ({ type, reader }) => type === "fed" && reader === name);
  }
  const closer = readers.caller("closer");
  const { answer, sent } = await history.within("the end mark", register(closer, aPolicy(END_MARK, {})));
  for (const quota of QUOTAS) await history.within("a quota", readBack(closer, quota, { ...answer, sent }));
  await history.within("every reader to get the end mark", readers.done());
}

/** Clients that stop together. */
class Crowd {
  #stopping = new AbortController();
  #running = [];

  constructor(surroundings) {
    this.surroundings = { ...surroundings, signal: this.#stopping.signal };
    setMaxListeners(0, this.#stopping.signal);
  }

  caller(name) {
    return new Caller(name, this.surroundings);
  }

  add(name, behave) {
    const running = behave(this.caller(name)).catch((error) => {
      if (error.name !== "AbortError") this.surroundings.history.record("broke", { error: error.stack });
    });
    this.#running.push(running);
  }

  /** Has a client do one turn after another, all on the same cluster or quota. */
  repeat(name, habit, subject) {
    this.add(name, (caller) => caller.repeat((turn) => habit(caller, subject, turn)));
  }

  done() {
    return Promise.all(this.#running);
  }

  stop() {
    this.#stopping.abort();
    return this.done();
  }
}
