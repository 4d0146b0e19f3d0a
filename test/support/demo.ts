import { fileURLToPath } from "node:url";
import { startProcess } from "./processes.js";
import { cleanEnvironment } from "./service.js";

const DEMO = fileURLToPath(new URL("../../examples/demo/main.js", import.meta.url));

/** Gives the `url` that `npm run demo` prints. */
export async function startDemo() {
  const running = startProcess(process.execPath, [DEMO], { env: cleanEnvironment() });
  const url = await running.until(() => /http:\S+/.exec(running.output())[0]);
  return { url, stop: () => running.stop("SIGTERM") };
}
