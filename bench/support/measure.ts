// Latency, throughput and CPU time of things that are compared in one run.
import { readdirSync, readFileSync } from "node:fs";

/** In milliseconds, over all threads. Linux counts it in nanoseconds here, and only in ticks elsewhere. */
export function cpuOf(pids) {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}/schedstat`),
  );
  return threads.reduce((sum, file) => sum + parseInt(readFileSync(file, "utf8")), 0) / 1e6;
}

export function percentiles(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
  return { p50: at(0.5), p99: at(0.99) };
}

/**
 * Each side has a `call`, the `pids` that do its work, and how many `calls` to make. The sides take turns, so
 * that whatever else the machine does falls on all alike. Before that, each warms up with half as many.
 */
export async function compare(sides, { callers = 1, rounds = 5 } = {}) {
  const entries = Object.entries(sides).map(([name, side]) => ({
    name,
    ...side,
    times: [],
    cpu: 0,
    wall: 0,
    turn: 0,
  }));
  async function run(side, count, times) {
    const work = async (_, caller) => {
      while (count-- > 0) {
        const begun = performance.now();
        await side.call(side.turn++, caller);
        times.push(performance.now() - begun);
      }
    };
    await Promise.all(Array.from({ length: callers }, work));
  }

  for (const side of entries) await run(side, side.calls / 2, []);
  for (let round = 0; round < rounds; round++) {
    for (const side of entries) {
      const [cpu, begun] = [cpuOf(side.pids), performance.now()];
      await run(side, side.calls / rounds, side.times);
      side.wall += performance.now() - begun;
      side.cpu += cpuOf(side.pids) - cpu;
    }
  }
  const figuresOf = ({ times, cpu, wall }) => ({
    ...percentiles(times),
    cpu: cpu / times.length,
    perSecond: (1000 * times.length) / wall,
  });
  return Object.fromEntries(entries.map((side) => [side.name, figuresOf(side)]));
}
