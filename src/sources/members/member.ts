import { setMaxListeners } from "node:events";
import type { KubeConfig } from "@kubernetes/client-node";
import type { ContactError } from "../../fleet/inventory/contacts.js";
import { MINUTE } from "../../model/limits.js";
import { logAbout, LogOnce, type Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import { pause } from "../../runtime/waiting.js";
import { HUB, type ClusterId } from "../../quota/clusters/clusters.js";
import type { Connections } from "../connections.js";
import type { FleetMirror } from "../fleet-mirror.js";
import { BackOff } from "../../runtime/back-off.js";
import { KubeClient } from "../../apiserver/client.js";
import { hasStatus, KubeError } from "../../apiserver/kube-error.js";
import { startInformers, type Informers } from "../informers.js";
import type { Timings } from "../../apiserver/timings.js";
import type { Confirmer } from "./confirmer.js";
import type { Access, Credentials } from "./directory.js";
import { identityOf } from "./identity.js";
import { RefusedCredentials } from "./inline.js";
import type { Starts } from "./starts.js";
import type { Turns } from "./turns.js";

export interface Fleet {
  readonly mirror: FleetMirror;
  readonly connections: Connections;
  readonly confirmer: Confirmer;
  readonly starts: Starts;
  readonly turns: Turns;
  readonly timings: Timings;
  readonly log: Log;
}

/** One name with one set of credentials. It finds out which cluster they lead to, and mirrors that. */
export class Member {
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  readonly #backOff: BackOff;
  readonly #log: Log;
  readonly #errors: LogOnce;

  /** It starts once its `predecessor` under this name has stopped. */
  constructor(
    private readonly name: string,
    readonly access: Access,
    private readonly fleet: Fleet,
    predecessor?: Promise<void>,
  ) {
    this.#backOff = new BackOff(fleet.timings);
    this.#log = logAbout(fleet.log, { cluster: name });
    this.#errors = new LogOnce(this.#log);
    this.#running = Promise.resolve(predecessor).then(() => this.#run());
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #run(): Promise<void> {
    const { access } = this;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const error = "open" in access ? await this.#connect(access) : access;
      const isSettled = error && (await this.#report(error)) && error.lasting;
      await pause(isSettled ? MINUTE : this.#backOff.next(), signal);
    }
  }

  /** False if it could not be recorded. */
  async #report(error: ContactError): Promise<boolean> {
    if (this.#stopping.signal.aborted) return false;
    this.#errors.write({}, error.message);
    return this.fleet.mirror.failedToReach(this.name, error).then(
      () => true,
      () => false,
    );
  }

  /** Each try opens the credentials afresh, so a provider's program is asked again after any failure. */
  async #connect(credentials: Credentials): Promise<ContactError | undefined> {
    const ending = new AbortController();
    const end = () => ending.abort();
    this.#stopping.signal.addEventListener("abort", end, { signal: ending.signal });
    try {
      const onStarted = await this.fleet.starts.enter(this.name, ending.signal);
      ending.signal.throwIfAborted();
      await this.#follow(credentials.open(ending.signal), ending, onStarted);
      return undefined;
    } catch (error) {
      const described = contactErrorOf(error, credentials);
      if (!described && !this.#stopping.signal.aborted)
        this.#log.warn({ cause: messageOf(error) }, "cannot record a contact");
      return described;
    } finally {
      end();
    }
  }

  /** Returns if the name now leads to another cluster, or if it fails and another name can take over. */
  async #follow(config: KubeConfig, ending: AbortController, onStarted: () => void): Promise<void> {
    const { mirror, connections, confirmer, turns, timings } = this.fleet;
    const { signal } = ending;
    // Each informer's call listens, so their number is no sign of a leak.
    setMaxListeners(0, signal);
    const client = new KubeClient(config, timings.silence, signal);
    // The API server reads the identity from etcd and never from its cache, so each check also shows that storage is
    // there. If one fails, the informers stop, and the next ones begin with lists.
    let checkTime = mirror.now();
    const storage = { backedUntil: (time: number) => Math.min(time, checkTime) };
    const identity = await identityOf(client);
    const id = await mirror.reached(this.name, identity);
    if (id === undefined) return;
    this.#errors.reset();
    this.#backOff.reset();

    const stretch = () => connections.stretch;
    let informers: Informers | undefined;
    // At once, or they would report the end of their client's calls as an error.
    signal.addEventListener("abort", () => void informers?.stop());
    connections.setOwnClient(this.name, client);
    try {
      for (;;) {
        if (informers?.isFailing() && turns.isAwaited(id)) return;
        if (id !== HUB && turns.ask(id, this.name) && !informers) {
          informers = startInformers({
            config,
            mirror: this.#mirrorOf(id, client, identity),
            log: this.#log,
            timings,
            member: { client, storage, stretch, isConfirmedWithOthers: true, onReport: onStarted },
          });
          connections.add(id, informers);
          confirmer.members.set(id, informers);
        }
        if (!informers) onStarted();

        if (!(await pause(timings.confirmation + stretch(), signal))) return;
        const time = mirror.now();
        if ((await identityOf(client)) !== identity) return;
        if (!mirror.hasReached(this.name, identity, id) && (await mirror.reached(this.name, identity)) !== id)
          return;
        checkTime = time;
      }
    } finally {
      connections.setOwnClient(this.name, undefined);
      if (informers) {
        connections.remove(id);
        confirmer.members.delete(id);
      }
      ending.abort();
      await informers?.stop();
      turns.leave(id, this.name);
    }
  }

  /** Another cluster may come up at the same address, and its list must not take the place of this one's. */
  #mirrorOf(id: ClusterId, client: KubeClient, identity: string) {
    return this.fleet.mirror.cluster(id, async () => {
      if ((await identityOf(client)) !== identity)
        throw new KubeError("the address now leads to another cluster");
    });
  }
}

/** Undefined for a failure that is ours, and says nothing of the member. */
function contactErrorOf(error: unknown, { origin }: Credentials): ContactError | undefined {
  if (error instanceof RefusedCredentials) {
    return { reason: "CredentialsRefused", message: `${origin} is refused: ${error.message}`, lasting: true };
  }
  if (!(error instanceof KubeError)) return undefined;
  const remedy = hasStatus(error, 403) ? '; allow the verb "get" on the namespace "kube-system"' : "";
  return {
    reason: "Unreachable",
    message: `cannot reach it with ${origin}: ${error.message}${remedy}`,
    lasting: false,
  };
}
