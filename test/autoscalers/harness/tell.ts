// Mocha runs one test at a time, and a story mostly waits. So they all start together, and each test awaits its own.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KUBE_PROGRAMS } from "../../support/kube.js";
import { needs } from "../../support/programs.js";
import { someControlPlanes } from "./control-planes.js";
import { World } from "./world.js";

export const PROGRAMS = [
  ...KUBE_PROGRAMS,
  "kube-scheduler",
  "kube-controller-manager",
  "redis-server",
  "openssl",
];
const START_UPS_AT_ONCE = 3;

/**
 * Call it in a `describe`. STORIES is a pattern for the titles to run, STORIES_AT_ONCE says how many run
 * together, and STORY_LOGS names a folder for every story's logs.
 */
export function tell(stories, driver) {
  const { STORIES = "", STORIES_AT_ONCE = driver.storiesAtOnce, STORY_LOGS } = process.env;
  const chosen = stories.filter(({ title }) => new RegExp(STORIES, "i").test(title));
  if (chosen.length === 0) throw new Error(`no story's title matches STORIES=${STORIES}`);
  const [inQueue, inTurn] = [aQueue(Number(STORIES_AT_ONCE)), aQueue(START_UPS_AT_ONCE)];
  const controlPlanes = someControlPlanes();
  let outcomes;
  let isOver = false;

  async function run({ title, service, play }) {
    if (isOver) return {};
    const world = new World({ driver, controlPlanes, inTurn }, service);
    try {
      await play(world);
      world.note("passed");
      return {};
    } catch (cause) {
      return { error: new Error(`${cause.message}\n${world.logs(20, 400)}`, { cause }) };
    } finally {
      if (STORY_LOGS) {
        mkdirSync(STORY_LOGS, { recursive: true });
        writeFileSync(join(STORY_LOGS, `${title.replace(/\W+/g, "-")}.log`), world.logs());
      }
      await world.stop();
    }
  }

  needs(...PROGRAMS);
  // The first test to run starts them, so nothing starts when --grep leaves this suite out.
  const outcomeOf = (index) =>
    (outcomes ??= chosen.map((story) => inQueue(() => run(story), story.clusters)))[index];
  for (const [index, { title }] of chosen.entries()) {
    it(title, async function () {
      this.timeout(20 * 60_000).slow(Infinity);
      const { error } = await outcomeOf(index);
      if (error) throw error;
    });
  }
  after(async function () {
    this.timeout(10 * 60_000);
    isOver = true;
    await Promise.allSettled(outcomes ?? []);
    await controlPlanes.stop();
  });
}

/** Runs tasks in the order of their arrival, in `width` lanes. A task may take several, or all that there are. */
function aQueue(width) {
  const waiting = [];
  let free = width;
  function admit() {
    while (waiting.length > 0 && waiting[0].lanes <= free) {
      free -= waiting[0].lanes;
      waiting.shift().start();
    }
  }
  return async (task, wanted = 1) => {
    const lanes = Math.min(wanted, width);
    await new Promise((start) => (waiting.push({ lanes, start }), admit()));
    try {
      return await task();
    } finally {
      free += lanes;
      admit();
    }
  };
}
