// The best 10 of 5,000 ClusterProfiles, each with two properties, beside listing them as JSON, parsing and
// filtering. The CPU time is that of the service, or of kube-apiserver and etcd.
import assert from "node:assert/strict";
import { InventoryService } from "../../src/gen/quorate/v1/inventory_pb.js";
import { aNamespace, aProfile } from "../../test/support/fleet-objects.js";
import { compare } from "../support/measure.js";
import { forEach, range } from "../support/rig.js";
import { PROTOCOLS, wireTo, wireToKube } from "../support/wire.js";

const PROFILES = "/apis/multicluster.x-k8s.io/v1alpha1/clusterprofiles";

export async function eligibility(rig, report) {
  const [kube, redis] = await Promise.all([rig.kube(["ClusterProfile"]), rig.redis()]);
  await kube.create(...range(50, (index) => aNamespace(`inventory-${index}`)));
  await forEach(range(5000), async (index) => {
    const profile = aProfile(`inventory-${index % 50}/cluster-${index}`, {
      version: "1.34.0",
      properties: { cost: (index * 7919) % 5003, region: `region-${index % 9}` },
    });
    const { namespace, name } = (await kube.create(profile))[0].metadata;
    await kube.call(
      "PATCH",
      `${PROFILES.replace("clusterp", `namespaces/${namespace}/clusterp`)}/${name}/status`,
      { status: profile.status },
    );
  });
  const service = await rig.serve("--kubeconfig", kube.kubeconfig, ...redis.flags);

  const toKube = rig.keep(wireToKube(kube));
  async function listAndFilter() {
    const { items } = JSON.parse(await toKube.call("GET", PROFILES));
    return items
      .filter(({ status }) =>
        status.conditions.some((each) => each.type === "ControlPlaneHealthy" && each.status === "True"),
      )
      .map(({ metadata, status }) => ({
        name: `${metadata.namespace}/${metadata.name}`,
        cost: Number(status.properties.find(({ name }) => name === "cost").value),
      }))
      .sort((a, b) => a.cost - b.cost)
      .slice(0, 10);
  }

  for (const protocol of PROTOCOLS) {
    const request = { order: [{ by: { case: "property", value: "cost" } }], limit: 10 };
    const call = rig
      .keep(wireTo(service.addresses, protocol))
      .prepare(InventoryService.method.listEligibleClusters, request);
    assert.deepEqual(
      (await call()).decode().eligible.map(({ cluster }) => cluster.name),
      (await listAndFilter()).map(({ name }) => name),
    );
    const sides = {
      "ListEligibleClusters, the best 10 of 5,000": { call, pids: [service.pid], calls: 300 },
      "Listing ClusterProfiles and filtering": { call: listAndFilter, pids: kube.pids, calls: 5 },
    };
    const [ours, theirs] = Object.values(report.measured(protocol, await compare(sides)));
    report.ratio(
      "`ListEligibleClusters`: times faster than listing and filtering, at the median",
      protocol,
      theirs.p50 / ours.p50,
      { atLeast: 100 },
    );
  }
}
