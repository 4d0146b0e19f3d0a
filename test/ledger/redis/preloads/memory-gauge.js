// On SIGUSR2, prints how many bytes this process holds on to.
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

process.on("SIGUSR2", async () => {
  collectGarbage();
  // Buffers are freed a turn later.
  await setTimeout();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`holding ${heapUsed + external} bytes`);
});
