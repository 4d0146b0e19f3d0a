import { setTimeout } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorInfoSchema } from "../../../src/gen/google/rpc/error_details_pb.js";
import { now } from "../history.js";

const FIRST_DEADLINE_MS = 400;
const LAST_DEADLINE_MS = 5000;
const LONGEST_PAUSE_MS = 600;

/** The service said no for good. The history has it, and the checker is the judge. */
export class Refused extends Error {}

/** What every client has: its name and dice, and a way to the replicas that records each failure. */
export class Caller {
  constructor(name, { deployment, history, chance, signal, slow }) {
    Object.assign(this, { name, history, signal, slow, chance: chance.fork(name) });
    this.inReach = deployment.inReach;
    this.clusters = deployment.clusters;
  }

  sleep(least, most) {
    return setTimeout(this.slow * this.chance.between(least, most), undefined, { signal: this.signal });
  }

  async anyReplicaBut(last) {
    for (;;) {
      const alive = this.inReach();
      const replica = this.chance.pick(alive.filter((each) => each !== last)) ?? alive[0];
      if (replica) return replica;
      await this.sleep(50, 50);
    }
  }

  /** Repeats `send` on one replica after another. Resolves to its `answer`, and the `replica` and time it was `sent` to. */
  async call(call, send, subject = {}) {
    let replica;
    for (let attempt = 1; ; attempt++) {
      this.signal.throwIfAborted();
      replica = await this.anyReplicaBut(replica);
      const origin = { replica: replica.name, sent: now() };
      const timeoutMs = Math.min(attempt * FIRST_DEADLINE_MS, LAST_DEADLINE_MS);
      try {
        return { answer: await send(replica.service, { timeoutMs }), ...origin };
      } catch (error) {
        const { code, reason } = this.recordFailure(error, { call, ...subject, ...origin });
        if (reason && code !== "Unavailable") throw new Refused();
      }
      await this.sleep(10, Math.min(attempt * 100, LONGEST_PAUSE_MS));
    }
  }

  recordFailure(error, facts) {
    if (!(error instanceof ConnectError)) throw error;
    const reason = error.findDetails(ErrorInfoSchema)[0]?.reason;
    return this.history.record("failed", {
      ...facts,
      code: Code[error.code],
      reason,
      message: error.rawMessage,
    });
  }

  /** Does one turn after another, until the signal aborts. */
  async repeat(turn) {
    for (let number = 1; !this.signal.aborted; number++) {
      await turn(number).catch((error) => {
        if (!(error instanceof Refused || error.name === "AbortError")) throw error;
      });
    }
  }
}
