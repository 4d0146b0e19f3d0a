// The service's sources and handlers in this process, on real API servers. They look more often than in
// production, and their clock can be put forward.
import { keepAssigning } from "../../src/controllers/assignments/controller.js";
import { runExpiry } from "../../src/controllers/expiry.js";
import { keepLimitsPublished } from "../../src/controllers/limits/controller.js";
import { keepStatuses } from "../../src/controllers/status/controller.js";
import { SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { addCluster, HUB } from "../../src/quota/clusters/clusters.js";
import { SCHEMA } from "../../src/server/ledger.js";
import { Connections } from "../../src/sources/connections.js";
import { FleetMirror } from "../../src/sources/fleet-mirror.js";
import { mirrorHub } from "../../src/sources/hub.js";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { apiOf } from "./cluster.js";

export const QUICK = {
  watch: 1000,
  silence: 5000,
  firstRetry: 20,
  longestRetry: 200,
  rediscovery: 300,
  absence: 150,
  removal: 600,
  confirmation: 200,
};

/** `assignThrough` turns assignments on: given the connections, it gives those that the controller is to use. */
export async function watchHub(
  kubeconfig,
  { writeStatus = false, publishLimits = false, assignThrough = undefined, ...options } = {},
) {
  const lines = [];
  const record = (fields, message) => lines.push(JSON.stringify({ ...fields, message }));
  const log = { info: record, warn: record, error: record };
  let ahead = 0;
  const store = new MemoryStore({ now: () => Date.now() + ahead });
  const ledger = await Ledger.open(store, SCHEMA, log);
  await ledger.submit(addCluster(HUB, "local"), "test");

  const stopping = new AbortController();
  const [config, mirror] = [loadKubeConfig({ file: kubeconfig }), new FleetMirror(ledger, "informers")];
  const { signal } = stopping;
  const connections = new Connections();
  const timings = { ...QUICK, ...options.timings };
  const term = {
    get state() {
      return ledger.state;
    },
    now: () => ledger.now(),
    submit: (command, actor) => ledger.submit(command, actor),
    signal,
  };
  const running = Promise.all([
    mirrorHub({ config, mirror, connections, log, ...options, timings }, signal),
    writeStatus && keepStatuses(term, connections, log),
    publishLimits && keepLimitsPublished(term, connections, { enforce: ["*"], maxSurge: 0, log }),
    assignThrough && keepAssigning({ ledger, connections: assignThrough(connections), timings, log, signal }),
  ]);
  const api = apiOf(ledger);
  const cluster = async (name) => (await api.getCluster({ cluster: name })).cluster;
  return {
    api,
    ledger,
    store,
    connections,
    cluster,
    logged: () => lines.join("\n"),
    /** Such as "CURRENT". */
    sync: async (name) => SyncState[(await cluster(name)).sync.state],
    problems: async (name) => (await cluster(name)).problems.map(({ reason }) => reason),
    async skip(milliseconds) {
      ahead += milliseconds;
      await runExpiry(ledger);
    },
    async stop() {
      stopping.abort();
      await running;
      await ledger.close();
    },
  };
}
