// Two replicas on Redis and a real hub, with TLS, access control, the webhooks and every controller that writes limits.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport } from "@connectrpc/connect-node";
import { loadAll } from "js-yaml";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { FeedService } from "../../src/gen/quorate/v1/feed_pb.js";
import { InventoryService, SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { QuotaService } from "../../src/gen/quorate/v1/quota_pb.js";
import { ValidatorService } from "../../src/gen/quorate/v1/validator_pb.js";
import { MINUTE } from "../../src/model/limits.js";
import { aFleetQuota, aReporter } from "../../test/support/builders.js";
import { aCertificate } from "../../test/support/certificates.js";
import { eventually } from "../../test/support/eventually.js";
import { aNamespace } from "../../test/support/fleet-objects.js";
import { CAPACITY, quotaObject } from "../../test/support/kube-objects.js";
import { documentedWebhooks } from "../../test/support/manual.js";
import { aNodePool } from "../../test/support/node-pools.js";
import { QUORATE } from "../../test/support/service.js";
import { range } from "../support/rig.js";
import { INVENTORY, startMembers } from "./members.js";

const LASTING_MEMBERS = ["a", "b"];
export const CLUSTERS = ["local", ...LASTING_MEMBERS.map((name) => `${INVENTORY}/${name}`)];
export const TYPES = range(20, (index) => `m${index}.large`);
export const REPORTER = "reporter";
/** The quota "full" has no room for nodes with these labels. */
export const UNWANTED = { pool: "unwanted" };

/** A replica keeps recent commits up to this size. It is small, so that it is full long before the first sample. */
const HISTORY_SIZE = "256Ki";

export async function deploy(rig, { leak }) {
  const kube = await rig.kube(["CapacityQuota", "FleetQuota", "NodeClaim", "NodePool", "Cluster"]);
  const [redis, certificate] = await Promise.all([rig.redis(), aCertificate(rig.folder)]);
  const members = rig.keep(await startMembers(kube, certificate));
  await kube.apply(aNamespace(INVENTORY), ...LASTING_MEMBERS.flatMap(members.objectsOf));
  await kube.create(
    quotaObject("ample", { nodes: 1000 }),
    quotaObject("full", { nodes: 0 }, UNWANTED),
    aFleetQuota("fleet", { nodes: 10_000 }),
    aNodePool("default"),
  );

  const flags = [
    ...["--kubeconfig", kube.kubeconfig, "--watch-members", "--auth", "kubernetes"],
    ...[...redis.flags, "--history-size", HISTORY_SIZE],
    ...["--tls-cert", certificate.certFile, "--tls-key", certificate.keyFile],
    ...["grpc", "http", "webhook"].flatMap((port) => [`--${port}-listen`, "127.0.0.1:0"]),
    ...["--enforce", "local", "--publish-limits", "--write-status"],
    ...["--instance-types", rig.write(TYPES.map((name) => ({ name, capacity: CAPACITY })))],
  ];
  const replicas = [];
  for (const name of ["first", "second"]) {
    const heapFile = join(rig.folder, `${name}.heap`);
    const imports = [`./probe.js?file=${heapFile}`, ...(leak ? ["./leak.js"] : [])];
    const node = ["--expose-gc", ...imports.map((file) => `--import=${new URL(file, import.meta.url)}`)];
    replicas.push({ name, heapFile, ...(await rig.start([...node, QUORATE, "serve", ...flags])) });
  }

  // For its first two minutes, a new ledger grants nothing under a FleetQuota while a member is being read.
  const firstStart = sleep(2 * MINUTE);

  const hooks = [documentedWebhooks("karpenter"), documentedWebhooks("quotas")].flatMap((text, at) =>
    loadAll(
      text
        .replaceAll("QUORATE/TOKEN", replicas[at].addresses.webhooks)
        .replaceAll("caBundle: CA", `caBundle: ${btoa(certificate.cert)}`),
    ),
  );
  await kube.create(...hooks);

  const apis = replicas.flatMap(({ addresses }) =>
    clientsOf(addresses, certificate.cert, kube.tokenOf("admin")),
  );
  for (const cluster of CLUSTERS) {
    const isCurrent = async () =>
      assert.equal((await apis[0].inventory.getCluster({ cluster })).cluster.sync.state, SyncState.CURRENT);
    await eventually(isCurrent, 120_000);
  }
  const found = await Promise.all(CLUSTERS.map((cluster) => apis[0].inventory.getCluster({ cluster })));
  assert.equal(new Set(found.map(({ cluster }) => cluster.identity)).size, CLUSTERS.length);
  await apis[0].validator.registerValidator({ validator: aReporter(REPORTER, { cluster: "local" }) });
  return { kube, redis, members, certificate, replicas, apis, firstStart };
}

/** One set for gRPC and one for Connect. A call is the administrator's unless it brings a token of its own. */
function clientsOf({ grpc, http }, ca, token) {
  const authorize = (next) => (request) => {
    if (!request.header.has("authorization")) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  const options = { nodeOptions: { ca }, interceptors: [authorize], defaultTimeoutMs: 30_000 };
  return [
    createGrpcTransport({ ...options, baseUrl: `https://${grpc}` }),
    createConnectTransport({ ...options, baseUrl: `https://${http}`, httpVersion: "1.1" }),
  ].map((transport) => ({
    quota: createClient(QuotaService, transport),
    validator: createClient(ValidatorService, transport),
    capacity: createClient(CapacityService, transport),
    inventory: createClient(InventoryService, transport),
    feed: createClient(FeedService, transport),
  }));
}
