import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that the system deals out, and apart for each worker, so that nobody else takes one meanwhile.
const SHARE = 2500;
const FIRST = 10_000 + (Number(process.env.MOCHA_WORKER_ID ?? 7) % 8) * SHARE;
let turn = randomInt(SHARE);

/** Distinct loopback ports that were free a moment ago, for programs that cannot be told to pick their own. */
export async function freePorts(count) {
  const ports = [];
  for (let tries = 0; ports.length < count; tries++) {
    const port = FIRST + (turn++ % SHARE);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      ports.push(port);
    } catch (error) {
      if (tries > SHARE) throw error;
    }
  }
  return ports;
}
