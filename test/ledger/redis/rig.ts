// Real Redis servers and real replicas, which last for one test.
import assert from "node:assert/strict";
import { ReservationState } from "../../../src/gen/quorate/v1/capacity_pb.js";
import { Ledger } from "../../../src/ledger/ledger.js";
import { parseRedisUrl } from "../../../src/ledger/redis/address.js";
import { RedisStore } from "../../../src/ledger/redis/store.js";
import { fields } from "../../../src/model/codec.js";
import { anAsk, aQuota } from "../../support/builders.js";
import { QUIET } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { scratchFolder } from "../../support/folder.js";
import { needs } from "../../support/programs.js";
import { startRedis } from "../../support/redis.js";
import { launch, serve } from "../../support/service.js";
import { tcpProxy } from "../../support/tcp-proxy.js";

export const cluster = "local";
export const RECORDS = "{quorate}:records";
export const COMMITS = "{quorate}:commits";
export const TIMEOUT = 40_000;

const things = { kind: "thing", codec: fields({}), key: ({ name }) => [name] };

/** Call it in a `describe`. The manifests in its `folder` start with the quota "all", of 10 nodes. */
export function aRig() {
  needs("redis-server");
  const running = [];
  const keep = (part) => (running.push(part), part);
  afterEach(async () => {
    for (const part of running.splice(0).reverse()) await part.stop();
  });
  const folder = scratchFolder();
  const setQuota = (...spec) => folder.write("quota.json", aQuota("all", ...spec));
  beforeEach(() => setQuota({ nodes: 10 }));

  /** The short `recovery` suits tests in which Redis loses nothing. */
  async function replica({ url }, { args = [], recovery = "1ms", source, ...options } = {}) {
    const redis = ["--redis", url, "--redis-recovery", recovery];
    return keep(await serve([...redis, ...(source ?? ["--manifests", folder.path()]), ...args], options));
  }

  return {
    folder,
    setQuota,
    keep,
    replica,
    redis: async (options) => keep(await startRedis(options)),
    replicas: (count, ...all) => Promise.all(Array.from({ length: count }, () => replica(...all))),

    /** A replica that may never get as far as listening. */
    launch({ url }) {
      const args = ["--redis", url, "--manifests", folder.path()];
      return { process: keep(launch(args)) };
    },

    /** A way to Redis that can be made to fail. */
    async proxyTo({ port }) {
      const proxy = keep(await tcpProxy(`127.0.0.1:${port}`));
      return { ...proxy, url: `redis://${proxy.address}` };
    },

    /** A store in this process. */
    async store({ url }, options = {}) {
      const defaults = { prefix: "quorate", historyBytes: 1e7, minReplicas: 0, recoveryMs: 0, log: QUIET };
      const store = new RedisStore({ address: parseRedisUrl(url), ...defaults, ...options });
      keep({ stop: () => store.close() });
      await eventually(() => store.connect());
      return store;
    },

    /** A ledger in this process, whose only records are `things`. */
    async ledger(redis, options) {
      const store = await this.store(redis, options);
      const schema = { tables: [things], indexes: [], tallies: [], derivations: [] };
      const ledger = await eventually(() => Ledger.open(store, schema, QUIET), TIMEOUT);
      keep({ stop: () => ledger.close() });
      const put = (name, text = "") => ledger.submit((draft) => draft.put(things, { name, text }), "test");
      return {
        ledger,
        put,
        putPatiently: (...all) => eventually(() => put(...all), TIMEOUT),
        names: () => ledger.state.list(things, []).map(({ name }) => name),
      };
    },
  };
}

export function reserve({ capacity }, id, count = 1, more = {}) {
  return capacity.reserve({ cluster, id, autoscaler: "test", asks: [anAsk(count)], ...more });
}

/** Repeats the call, as a client does, until it is answered. */
export function reservePatiently(...all) {
  return eventually(() => reserve(...all), TIMEOUT);
}

/** The ids of the open reservations. */
export async function held({ capacity }, atLeast = "") {
  const { reservations } = await capacity.listReservations({ cluster, atLeast });
  return reservations.filter(({ state }) => state === ReservationState.OPEN).map(({ id }) => id);
}

/** Changes the only record of a kind, while no replica runs. */
export async function editRecord({ call }, kind, changes) {
  const field = (await call("HKEYS", RECORDS)).find((each) => each.startsWith(`${kind} `));
  const value = JSON.parse(await call("HGET", RECORDS, field));
  await call("HSET", RECORDS, field, JSON.stringify({ ...value, ...changes }));
}

export function logged({ process }, pattern) {
  return process.until(() => assert.match(process.output(), pattern), TIMEOUT);
}

/** Options for a replica that loads a module of `preloads` before its own. */
export function preloading(name) {
  return { env: { NODE_OPTIONS: `--import ${new URL(`preloads/${name}.js`, import.meta.url)}` } };
}
