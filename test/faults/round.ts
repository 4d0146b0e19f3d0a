// One deployment, from its start, through its faults, to a last look at what it holds.
import { setMaxListeners } from "node:events";
import { aPolicy, aReporter } from "../support/builders.js";
import { chanceFrom } from "./chance.js";
import { deploy } from "./deployment.js";
import { kindsFor } from "./faults.js";
import { END_MARK, History, Stall } from "./history.js";
import { injectFaults } from "./injector.js";
import { nextGrant } from "./progress.js";
import { abandon, hesitate, launch } from "./workload/autoscalers.js";
import { Caller } from "./workload/caller.js";
import { edit, readBack, register } from "./workload/editor.js";
import { REPORTER } from "./workload/facts.js";
import { readFeed } from "./workload/reader.js";

const HABITS = [...Array(6).fill(hesitate), launch, launch, abandon];

/** Gives the history's `events`, and the processes' `logs`. `main` is the program, if not the one that is built. */
export async function playRound({
  seed,
  topology,
  count,
  kinds = kindsFor(topology),
  main,
  timeoutMs = 60_000,
}) {
  const history = new History(timeoutMs);
  const deployment = await deploy({ topology, main, history });
  const chance = chanceFrom(seed);
  const [writers, readers] = [1, 2].map(() => new Crowd({ deployment, history, chance }));
  try {
    await Promise.all(deployment.replicas.map((replica) => replica.start()));
    await begin(writers, readers, history);
    await injectFaults({ count, kinds, deployment, history, chance: chance.fork("faults") });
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
  await history.within("a registration", register(writers.caller("registrar"), aReporter(REPORTER)));
  readers.add("reader-1", readFeed);
  readers.add("reader-2", readFeed);
  readers.add("slow-reader", (caller) => readFeed(caller, { awayMs: 3000 }));

  // Until a generation is enforced, nothing limits a grant.
  writers.add("editor", (caller) => caller.repeat(edit));
  await history.next("a verdict", ({ type }) => type === "judged");
  HABITS.forEach((habit, at) => writers.add(`${habit.name}${at}`, (caller) => caller.repeat(habit)));
  await nextGrant(history);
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
  const { answer } = await history.within("the end mark", register(closer, aPolicy(END_MARK, {})));
  await history.within("the quota", readBack(closer, answer.cursor));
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

  done() {
    return Promise.all(this.#running);
  }

  stop() {
    this.#stopping.abort();
    return this.done();
  }
}
