import { setTimeout } from "node:timers/promises";

/** Runs `check` until it stops throwing, and gives its result. In the end it throws what `check` last did. */
export async function eventually(check, timeoutMs = 10_000, longestPause = 100) {
  const deadline = performance.now() + timeoutMs;
  for (let pause = 2; ; pause = Math.min(pause * 2, longestPause)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await setTimeout(pause);
    }
  }
}
