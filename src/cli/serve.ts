import { join } from "node:path";
import { SECOND } from "../model/limits.js";
import { aborted } from "../runtime/waiting.js";
import { formatAddress } from "../runtime/listener.js";
import { shellWord } from "./output/words.js";
import { PACKAGE_ROOT } from "./package.js";
import { createLog } from "../runtime/log.js";
import { startService, type Service } from "../server/service.js";
import type { Settings } from "../server/settings.js";

const STOP_WITHIN = 9 * SECOND;

/** Runs the service until it is told to stop. */
export async function serve(given: Settings): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  for (const name of ["SIGTERM", "SIGINT"]) process.on(name, () => stopping.abort(name));
  const log = createLog(given.logLevel);
  const hasSource =
    given.manifests ?? given.kubeconfig ?? given.context ?? process.env.KUBERNETES_SERVICE_HOST;

  let service: Service;
  try {
    service = await startService(hasSource === undefined ? withExample(given) : given, log, signal);
  } catch (error) {
    if (error === signal.reason) return;
    throw error;
  }
  if (hasSource === undefined)
    void service.ready.then((ready) => ready && console.log(callsToTry(service, given)));
  await aborted(signal);
  log.info({ signal: signal.reason as string }, "stopping");
  setTimeout(() => {
    log.error({}, "stopping has taken too long; exiting");
    process.exit(1);
  }, STOP_WITHIN).unref();
  await service.stop();
}

function withExample(given: Settings): Settings {
  return {
    manifests: join(PACKAGE_ROOT, "examples/fleet"),
    validators: join(PACKAGE_ROOT, "examples/validators.yaml"),
    ...given,
    // A forgotten --kubeconfig must not put the example's nodes in the place of a real fleet's.
    redisPrefix: `${given.redisPrefix}:example`,
  };
}

function callsToTry({ grpc, http }: Service, { tlsCert }: Settings): string {
  const trust = tlsCert && `-cacert ${shellWord(tlsCert)}`;
  const curl = trust ? `curl -${trust} https` : "curl http";
  const grpcurl = `grpcurl ${trust ?? "-plaintext"}`;
  const ask =
    '{"node": {"labels": {"node.kubernetes.io/instance-type": "c5.large"}, "capacity": {"cpu": "2"}}, "count": 4}';
  return `
Quorate is serving the example fleet. Try:

  # The quotas, and how full they are
  ${curl}://${formatAddress(http)}/quorate.v1.QuotaService/ListQuotas \\
    -H 'Content-Type: application/json' -d '{"cluster": "local"}'

  # Reserve four nodes
  ${grpcurl} -d '{"cluster": "local", "id": "first", "autoscaler": "me", "asks": [${ask}]}' \\
    ${formatAddress(grpc)} quorate.v1.CapacityService/Reserve

  # Follow every change
  ${grpcurl} ${formatAddress(grpc)} quorate.v1.FeedService/Watch
`;
}
