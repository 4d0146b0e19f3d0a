import { join } from "node:path";
import { formatAddress } from "../../rpc/transports/listener.js";
import { PACKAGE_ROOT } from "../package.js";
import { createLog } from "./log.js";
import { startService, type Service } from "./service.js";
import type { Settings } from "./settings.js";

/** Runs the service until it is told to stop. */
export async function serve(given: Settings): Promise<void> {
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const log = createLog(given.logLevel);
  const hasSource =
    given.manifests ?? given.kubeconfig ?? given.context ?? process.env.KUBERNETES_SERVICE_HOST;
  const example = {
    manifests: join(PACKAGE_ROOT, "examples/fleet"),
    validators: join(PACKAGE_ROOT, "examples/validators.yaml"),
  };

  const service = await startService(hasSource === undefined ? { ...example, ...given } : given, log);
  if (hasSource === undefined) console.log(callsToTry(service));
  log.info({ signal: await signalled }, "stopping");
  await service.stop();
}

function callsToTry({ grpc, http }: Service): string {
  const ask =
    '{"node": {"labels": {"node.kubernetes.io/instance-type": "c5.large"}, "capacity": {"cpu": "2"}}, "count": 4}';
  return `
Quorate is serving the example fleet. Try:

  # The quotas, and how full they are
  curl http://${formatAddress(http)}/quorate.v1.QuotaService/ListQuotas \\
    -H 'Content-Type: application/json' -d '{"cluster": "local"}'

  # Reserve four nodes
  grpcurl -plaintext -d '{"cluster": "local", "id": "first", "autoscaler": "me", "asks": [${ask}]}' \\
    ${formatAddress(grpc)} quorate.v1.CapacityService/Reserve

  # Follow every change
  grpcurl -plaintext ${formatAddress(grpc)} quorate.v1.FeedService/Watch
`;
}
