import { serve } from "../support/service.js";
import { openRedisPath } from "./redis-path.js";

/** One replica through all its restarts. `service` is set while it can be called. */
export class Replica {
  service;
  #lives = [];
  #tookLease = false;

  static async behindProxy(redis, options) {
    return new Replica(await openRedisPath(redis), options);
  }

  constructor(path, { name, args, main, history }) {
    Object.assign(this, { path, name, args, main, history });
  }

  async start() {
    const options = { main: this.main, ready: false, timeoutMs: this.history.timeoutMs };
    const service = await serve(["--redis", this.path.url, ...this.args], options);
    this.#lives.push(service.process);
    this.service = service;
    this.#tookLease = false;
    this.#readLog(service.process.output());
    service.process.child.stderr.on("data", (text) => this.#readLog(text));
    void service.process.exited.then(() => {
      if (this.service !== service) return;
      this.service = undefined;
      service.disconnect();
      this.history.record("crashed", { replica: this.name });
    });
  }

  /** Says whether it was alive. */
  async kill() {
    const { service } = this;
    if (!service) return false;
    this.service = undefined;
    this.history.record("killed", { replica: this.name });
    const { signal } = await service.process.stop("SIGKILL");
    service.disconnect();
    return signal === "SIGKILL";
  }

  /** Says whether it really stood still while `meanwhile` ran. */
  async pause(meanwhile) {
    const { service } = this;
    if (!service) return false;
    service.process.child.kill("SIGSTOP");
    let answered = false;
    const hear = () => (answered = true);
    service.readyz().then(hear, hear);
    try {
      await meanwhile();
      return !answered;
    } finally {
      service.process.child.kill("SIGCONT");
    }
  }

  /** As far as it knows. The API does not show the lease, so this goes by the log. */
  holdsLease() {
    return this.service !== undefined && this.#tookLease;
  }

  #readLog(text) {
    for (const [line] of text.matchAll(/took the lease|the lease is over/g))
      this.#tookLease = line === "took the lease";
  }

  log() {
    return this.#lives.map((life) => life.output()).join("\n");
  }

  async stop() {
    await this.kill();
    this.path.stop();
  }
}
