// One replica's way to Redis, through proxies that can tell an append from other commands.
import { tcpProxy } from "../support/tcp-proxy.js";

const APPEND_WITH_COMMITS = '"cursors":["';
const LANDED = '"appended":true';
const TRAP_WAITS_MS = 3000;

/** `redis` comes from `startRedis` or `startSentinels`. */
export async function openRedisPath(redis) {
  let trap;

  function spring(caught) {
    clearTimeout(trap.timer);
    trap.resolve(caught);
    trap = undefined;
  }

  function watchAppends(near, far) {
    let held;
    const caught = {
      cutReplica: () => near.destroy(),
      deliver: () => far.end(Buffer.concat(held)),
      cut: () => [near, far].forEach((socket) => socket.destroy()),
    };
    return {
      onRequest(bytes) {
        if (held) return void held.push(bytes);
        const moment = bytes.includes(APPEND_WITH_COMMITS) && trap?.moment;
        if (moment === "after") trap.awaits = far;
        if (moment !== "before") return void far.write(bytes);
        held = [bytes];
        spring(caught);
      },
      onAnswer(bytes) {
        if (trap?.awaits === far) {
          if (bytes.includes(LANDED)) return spring(caught);
          trap.awaits = undefined;
        }
        near.write(bytes);
      },
    };
  }

  /** Sentinel names the servers' own ports, which would lead the replica round the proxies. */
  function nameProxies(near) {
    const bulk = (port) => `$${String(port).length}\r\n${port}\r\n`;
    const rename = (text, { port }, at) => text.split(bulk(port)).join(bulk(portOf(proxies[at])));
    return { onAnswer: (bytes) => near.write(servers.reduce(rename, bytes.toString("latin1")), "latin1") };
  }

  const servers = redis.servers ?? [redis];
  const [sentinel] = redis.sentinels ?? [];
  const proxies = await Promise.all(servers.map(({ port }) => tcpProxy(`127.0.0.1:${port}`, watchAppends)));
  if (sentinel) proxies.push(await tcpProxy(`127.0.0.1:${sentinel.port}`, nameProxies));

  return {
    url: redis.url.replace(`:${(sentinel ?? redis).port}`, `:${portOf(proxies.at(-1))}`),

    /**
     * Holds back the next append ("before"), or the reply to the next that lands ("after"). Resolves to what
     * can be done to its connection, or to nothing if none comes.
     */
    catchAppend(moment) {
      return new Promise((resolve) => (trap = { moment, resolve, timer: setTimeout(spring, TRAP_WAITS_MS) }));
    },

    sever: ({ silently }) => proxies.forEach((proxy) => (silently ? proxy.pause() : proxy.refuse())),
    restore: () => proxies.forEach((proxy) => proxy.cut()),
    stop: () => proxies.forEach((proxy) => proxy.stop()),
  };
}

function portOf({ address }) {
  return address.split(":")[1];
}
