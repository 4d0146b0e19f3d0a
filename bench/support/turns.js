// Loaded into a service, it logs the main thread's CPU time for each long turn of the event loop, in milliseconds.
import { appendFileSync, readFileSync } from "node:fs";

const file = new URL(import.meta.url).searchParams.get("file");
const cpu = () => parseInt(readFileSync("/proc/thread-self/schedstat", "utf8")) / 1e6;

let last = cpu();
setInterval(() => {
  const now = cpu();
  if (now - last > 5) appendFileSync(file, `${now - last}\n`);
  last = now;
}, 1).unref();
