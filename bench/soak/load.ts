import { CLUSTERS } from "./deployment.js";
import { TRAFFIC } from "./traffic.js";

/** Starts every kind of traffic. Gives how many turns of each have `passed` and `failed` so far, and the way to stop. */
export function startLoad(deployment, rate) {
  const { apis } = deployment;
  const counts = Object.keys(TRAFFIC).map((kind) => ({ kind, passed: 0, failed: 0 }));
  let isOver = false;

  const timers = counts.map((count, at) => {
    const { every, turn } = TRAFFIC[count.kind];
    let number = 0;
    function fail(error) {
      if (!isOver && ++count.failed <= 3) console.log(`${count.kind} failed: ${error.message}`);
    }
    return setInterval(
      () => {
        const [api, cluster] = [apis[++number % apis.length], CLUSTERS[number % CLUSTERS.length]];
        turn({ ...deployment, api, cluster, number, name: `turn-${at}-${number}` }).then(
          () => count.passed++,
          fail,
        );
      },
      (every * 1000) / rate,
    );
  });
  return {
    counts,
    stop() {
      isOver = true;
      timers.forEach(clearInterval);
    },
  };
}
