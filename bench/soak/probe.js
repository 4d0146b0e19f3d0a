// Loaded into a service that runs with --expose-gc. On SIGUSR2 it collects, and writes the bytes of its heap to a file.
import { writeFileSync } from "node:fs";

const { searchParams } = new URL(import.meta.url);

process.on("SIGUSR2", () => {
  globalThis.gc();
  // Buffers are freed a turn after the collection that finds them.
  setImmediate(() => {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    writeFileSync(searchParams.get("file"), `${heapUsed + external}\n`);
  });
});
