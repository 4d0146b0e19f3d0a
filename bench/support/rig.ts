// The servers of one case, which are stopped when it ends.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startKube } from "../../test/support/kube.js";
import { startProcess } from "../../test/support/processes.js";
import { startRedis } from "../../test/support/redis.js";
import { cleanEnvironment, QUORATE } from "../../test/support/service.js";

const TIMEOUT = 300_000;

export const PROFILING = process.env.PROFILE ? ["--cpu-prof", `--cpu-prof-dir=${process.env.PROFILE}`] : [];

export class Rig {
  folder = mkdtempSync(join(tmpdir(), "quorate-bench-"));
  #parts = [{ stop: () => rmSync(this.folder, { recursive: true }) }];
  #names = 0;

  keep(part) {
    this.#parts.push(part);
    return part;
  }

  async stop() {
    for (const part of this.#parts.reverse()) await part.stop();
  }

  /** Gives the path of a new file. */
  write(value) {
    const file = join(this.folder, `${this.#names++}.json`);
    writeFileSync(file, JSON.stringify(value));
    return file;
  }

  /** The flags that serve these objects from files. */
  manifests(objects) {
    const folder = join(this.folder, `${this.#names++}`);
    mkdirSync(folder);
    for (let at = 0; at < objects.length; at += 5000)
      writeFileSync(join(folder, `${at}.json`), JSON.stringify(objects.slice(at, at + 5000)));
    return ["--manifests", folder];
  }

  async kube(crds) {
    return this.keep(await startKube({ crds }));
  }

  async redis(appendfsync = "everysec") {
    const redis = this.keep(await startRedis({ appendOnly: true, args: ["--appendfsync", appendfsync] }));
    const pid = Number(/process_id:(\d+)/.exec(await redis.call("INFO", "server"))[1]);
    return { ...redis, pid, flags: ["--redis", redis.url, "--redis-recovery", "1ms"] };
  }

  /** The built program with its usual logging, once it is ready. `PROFILE=FOLDER` makes it leave a CPU profile. */
  serve(...flags) {
    return this.start([
      ...PROFILING,
      QUORATE,
      "serve",
      "--grpc-listen",
      "127.0.0.1:0",
      "--http-listen",
      "127.0.0.1:0",
      ...flags,
    ]);
  }

  /** Runs a program that logs as the service does. The log goes to a file, since to read it would be part of the load. */
  async start(args) {
    const log = join(this.folder, `${this.#names++}.log`);
    const running = startProcess(process.execPath, args, {
      env: cleanEnvironment(),
      stdio: ["ignore", "ignore", openSync(log, "w")],
    });
    const { stop } = this.keep({ stop: () => running.stop("SIGTERM") });
    const text = await running.until(() => {
      const logged = readFileSync(log, "utf8");
      assert.ok(logged.includes('"msg":"ready"'), logged.slice(-2000));
      return logged;
    }, TIMEOUT);
    const [grpc, http, webhooks] = ["grpc", "http", "webhooks"].map(
      (name) => new RegExp(`"${name}":"(.*?)"`).exec(text)?.[1],
    );
    return { pid: running.child.pid, addresses: { grpc, http, webhooks }, stop };
  }
}

export const range = (count, make = (index) => index) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Calls `step` for each item, 16 at a time. */
export async function forEach(items, step) {
  const queue = items.values();
  await Promise.all(
    range(16, async () => {
      for (const item of queue) await step(item);
    }),
  );
}
