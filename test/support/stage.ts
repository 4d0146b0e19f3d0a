// A service in this process, for the client library and for commands to call over the network.
import { Quorate } from "../../clients/typescript/index.js";
import { aCluster } from "./cluster.js";
import { aFleet } from "./fleet.js";
import { listening } from "./listening.js";
import { cleanEnvironment, quorate, QUORATE } from "./service.js";
import { startProcess } from "./processes.js";
import { tcpProxy } from "./tcp-proxy.js";

/** The default is too short for a machine that is starting many commands at once. */
const LONG_TIMEOUT = "10s";

/** Call it in a `describe`. All that a test gets from it is stopped after that test, in reverse order. */
export function aStage() {
  const endings = [];
  afterEach(async () => {
    for (const end of endings.splice(0).reverse()) await end();
  });
  const kept = (part, end = () => part.stop()) => (endings.push(end), part);

  async function listen({ ledger, maxSurge = 0 }) {
    const { addresses, stop } = kept(await listening({ ledger, maxSurge }));
    return { address: addresses.grpc, stop };
  }

  async function served(cluster) {
    const { address, stop } = await listen(cluster);
    const run = (words, more) =>
      quorate([...argumentsOf(words), "--server", address, "--timeout", LONG_TIMEOUT], more);
    return { address, stop, run };
  }

  return {
    listen,

    /** Takes what `aCluster` does. Its clock starts at the real time, which commands measure ages by. */
    async service(objects = [], options = {}) {
      const cluster = await aCluster([], options);
      await cluster.pass(Math.max(0, Date.now() - cluster.clock.time), { unseen: options.loading });
      await cluster.apply(...objects);
      return { cluster, ...(await served(cluster)) };
    },

    /** The same, for what `aFleet` takes. */
    async fleet(objects = [], options = {}) {
      const fleet = await aFleet([], options);
      await fleet.hub.pass(Math.max(0, Date.now() - fleet.clock.time), { unseen: options.loading });
      await fleet.apply(...objects);
      return { fleet, ...(await served(fleet.hub)) };
    },

    proxy: async (target) => kept(await tcpProxy(target)),

    client(address, options = {}) {
      const client = new Quorate({ address, ...options });
      return kept(client, () => client.close());
    },

    /** A command that goes on until it is stopped, with its two outputs apart. */
    start(words) {
      const running = startProcess(process.execPath, [QUORATE, ...argumentsOf(words)], {
        env: cleanEnvironment({ QUORATE_TIMEOUT: LONG_TIMEOUT }),
      });
      const heard = { stdout: "", stderr: "" };
      for (const name in heard) running.child[name].on("data", (text) => (heard[name] += text));
      return kept(Object.assign(heard, running));
    },
  };
}

function argumentsOf(words) {
  return typeof words === "string" ? words.split(" ") : words;
}
