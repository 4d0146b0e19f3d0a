// Prints the bytes of heap that 50,000 nodes take in the ledger, given a Redis, or else in client-node's informer.
import { ListWatch } from "@kubernetes/client-node";
import { SCHEMA } from "../../src/server/ledger.js";
import { projectNode } from "../../src/kube/machine.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { parseRedisUrl } from "../../src/ledger/redis/address.js";
import { RedisStore } from "../../src/ledger/redis/store.js";
import { addCluster, HUB } from "../../src/quota/clusters/clusters.js";
import { Mirror } from "../../src/sources/mirror.js";
import { aFullNode } from "./objects.js";
import { range } from "./rig.js";

const [count, redis] = [Number(process.argv[2]), process.argv[3]];
const PAGE = 500;

/** Each goes through JSON, so that its strings are not shared with the next one's any more than off the wire. */
const pages = range(
  count / PAGE,
  (page) => () => JSON.parse(JSON.stringify(range(PAGE, (at) => aFullNode(page * PAGE + at)))),
);

async function ours() {
  const log = { info() {}, warn() {}, error() {} };
  const store = new RedisStore({
    address: parseRedisUrl(redis),
    prefix: "heap",
    historyBytes: 1 << 28,
    minReplicas: 0,
    recoveryMs: 0,
    log,
  });
  await store.connect();
  const ledger = await Ledger.open(store, SCHEMA, log);
  await ledger.submit(addCluster(HUB, "local"), "bench");
  return async () => {
    for (const page of pages) await new Mirror(ledger, HUB, "bench").put(page().map(projectNode));
    return ledger;
  };
}

/** Plain JSON, as its watch delivers objects. */
function theirs() {
  return async () => {
    const list = async () => ({ metadata: { resourceVersion: "1" }, items: pages.flatMap((page) => page()) });
    const informer = new ListWatch(
      "/api/v1/nodes",
      { watch: async () => new AbortController() },
      list,
      false,
    );
    await informer.start();
    if (informer.list().length !== count) throw new Error("the informer is not full");
    return informer;
  };
}

function heapUsed() {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

const fill = await (redis ? ours() : theirs());
const before = heapUsed();
globalThis.held = await fill();
process.stdout.write(String(heapUsed() - before), () => process.exit(0));
