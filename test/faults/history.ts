// All that the clients did and were told, in order. Each event has a `type` and a `time`, and an answer
// also has its `replica` and the time that the call was `sent`.
//
// asking    id, cluster, ttl            before the first Reserve under this id
// reserved  id, cluster, reservation    an answer to Reserve; a denial has the quotas `deniedBy` instead
// adding    id                          before its node is created
// added     id, node                    the cluster has the node
// leaving   id                          before any of the grant is given back
// released  id, cluster, reservation    an answer to ReleaseReservation
// removing  node                        before the node is deleted
// editing   quota, generation, limit    before the quota is written; it also has the quota's `cluster`
// judging   quota, generation, validity before the first ReportVerdict for it
// judged    quota, generation, verdict  an answer to ReportVerdict
// read      quota, verdicts             an answer to GetQuota, by generation, no older than the last verdict
// fed       reader, cursor, changes     one commit from Watch or, with `isStart`, the present state
// failed    call, code, reason, reader  an error; only those from the service have a reason
// killed    replica                     before kill -9
// crashed   replica                     it ended by itself
// fault     kind, began                 it took effect, and is over
// unsettled began                       from then until now, Redis may have lost history
// dark      cluster, began              from then until now, its etcd was stopped
// restored  began, saved, lost          a backup ran from `began` until `saved`, and all was `lost`; it is back now
// stalled   awaited                     the run gave up waiting
// broke     error                       the run itself threw

/** The validator whose registration is the last commit that readers wait for. */
export const END_MARK = "the-end";

export function now() {
  return performance.timeOrigin + performance.now();
}

export class Stall extends Error {}

export class History {
  events = [];
  #waiters = new Set();

  constructor(timeoutMs) {
    this.timeoutMs = timeoutMs;
  }

  record(type, facts) {
    const event = { type, time: now(), ...facts };
    this.events.push(event);
    for (const waiter of this.#waiters) waiter(event);
    return event;
  }

  listen(listener) {
    this.#waiters.add(listener);
  }

  /** Waits for the next event that `matches`. */
  next(awaited, matches) {
    let waiter;
    const found = new Promise((resolve) => (waiter = (event) => matches(event) && resolve(event)));
    this.#waiters.add(waiter);
    return this.within(awaited, found).finally(() => this.#waiters.delete(waiter));
  }

  /** Throws Stall if the promise takes too long. */
  within(awaited, promise) {
    let timer;
    const late = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Stall(awaited)), this.timeoutMs);
    });
    return Promise.race([promise, late]).finally(() => clearTimeout(timer));
  }
}
