import { setMaxListeners } from "node:events";
import type { KubeConfig } from "@kubernetes/client-node";
import { RESOURCES, type Resource } from "../../kube/resources.js";
import type { Log } from "../../model/log.js";
import type { Problem } from "../../model/problem.js";
import type { Observed } from "../../quota/observed.js";
import type { Mirror } from "../mirror.js";
import { KubeClient } from "./client.js";
import { Informer, type Sink } from "./informer.js";
import { Reporter, type Standing } from "./reporter.js";
import { TIMINGS, type Timings } from "./timings.js";

const NO_QUOTA_CRD: Problem = {
  reason: "CapacityQuotaNotInstalled",
  message: "nothing is limited, because the CRD capacityquotas.autoscaling.x-k8s.io is missing; install it",
};

export interface InformerOptions {
  readonly config: KubeConfig;
  readonly mirror: Mirror;
  readonly log: Log;
  readonly timings?: Partial<Timings>;
}

/** Mirrors a cluster until stopped. Once `stop` resolves, nothing more reaches the mirror. */
export function startInformers({ config, mirror, log, ...options }: InformerOptions): {
  stop(): Promise<void>;
} {
  const timings = { ...TIMINGS, ...options.timings };
  const stopping = new AbortController();
  const { signal } = stopping;
  // Each informer listens, so their number is no sign of a leak.
  setMaxListeners(0, signal);

  const reporter = new Reporter(() => standingOf(informers), mirror, timings, log);
  const surroundings = {
    client: new KubeClient(config, timings.silence, signal),
    timings,
    log,
    signal,
    now: () => mirror.now(),
    onProgress: () => reporter.notice(),
  };
  const informers: Informers = new Map(
    RESOURCES.map((resource) => [resource, new Informer(resource, sinkFor(resource, mirror), surroundings)]),
  );
  const running = Promise.all([reporter.run(signal), ...[...informers.values()].map((each) => each.run())]);

  return {
    async stop() {
      stopping.abort();
      await running;
    },
  };
}

type Informers = ReadonlyMap<Resource, Informer<Observed>>;

function sinkFor({ kind, project }: Resource, mirror: Mirror): Sink<Observed> {
  return {
    project,
    replace: (objects) => mirror.replace([kind], objects),
    put: (objects) => mirror.put(objects),
    remove: (objects) => mirror.remove(objects),
  };
}

/** A cluster is known only as well as its least known resource. */
function standingOf(informers: Informers): Standing {
  const troubles = [...informers.values()].flatMap(({ progress }) => progress.trouble ?? []);
  const doubt = troubles.find(({ blind }) => blind) ?? troubles[0];
  if (doubt) return { state: "doubtful", doubt };

  let time = Infinity;
  const problems: Problem[] = [];
  for (const [{ kind }, { progress }] of informers) {
    if (!progress.known) return { state: "loading" };
    time = Math.min(time, progress.known.time);
    if (kind === "CapacityQuota" && !progress.known.served) problems.push(NO_QUOTA_CRD);
  }
  return { state: "known", time, problems };
}
