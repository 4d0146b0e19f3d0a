// 16 callers reserve a node under one quota, or create a ConfigMap under a ResourceQuota. The CPU time is that
// of the service and Redis, or of kube-apiserver and etcd.
import assert from "node:assert/strict";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { compare } from "../support/measure.js";
import { ASK } from "../support/objects.js";
import { range } from "../support/rig.js";
import { ID, PROTOCOLS, wireTo, wireToKube } from "../support/wire.js";

/** An answer that starts with `granted: true`. */
const GRANTED = Buffer.from([8, 1]);

export async function grants(rig, report) {
  const kube = await rig.kube([]);
  const hard = { "count/configmaps": "1000000" };
  // No controller runs, and admission needs the status that one would write.
  await kube.apply({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { namespace: "default", name: "all" },
    spec: { hard },
    status: { hard, used: { "count/configmaps": "0" } },
  });
  const toKube = rig.keep(wireToKube(kube));
  let conflicts = 0;
  const create = async () => {
    while (
      !(await toKube.call(
        "POST",
        "/api/v1/namespaces/default/configmaps",
        '{"metadata": {"generateName": "c-"}}',
      ))
    )
      conflicts++;
  };

  for (const protocol of PROTOCOLS) {
    async function side(count) {
      const redis = await rig.redis();
      const flags = [...redis.flags, ...rig.manifests([quotaObject("all", { nodes: 1e6, cpu: 1e7 })])];
      const replicas = await Promise.all(range(count, () => rig.serve(...flags)));
      const request = { cluster: "local", id: ID, autoscaler: "bench", asks: [ASK] };
      const calls = replicas.map(({ addresses }) =>
        rig.keep(wireTo(addresses, protocol)).prepare(CapacityService.method.reserve, request),
      );
      const call = async (turn, caller) =>
        assert.ok(GRANTED.equals((await calls[caller % count](String(turn))).bytes.subarray(0, 2)));
      return {
        call,
        pids: [redis.pid, ...replicas.map(({ pid }) => pid)],
        calls: protocol === "gRPC" ? 8000 : 2000,
        replicas,
      };
    }
    const sides = {
      Reserve: await side(1),
      "Reserve, three replicas": await side(3),
      "Creating under a ResourceQuota": { call: create, pids: kube.pids, calls: 1200 },
    };
    const [one, three, theirs] = Object.values(
      report.measured(protocol, await compare(sides, { callers: 16 })),
    );
    report.ratio(
      "`Reserve`: CPU time, over that of creating under a ResourceQuota",
      protocol,
      one.cpu / theirs.cpu,
      { atMost: 0.18 },
    );
    report.ratio("`Reserve`: grants a second, over the same", protocol, one.perSecond / theirs.perSecond, {
      atLeast: 3,
    });
    report.ratio(
      "`Reserve`: grants a second of three replicas, over one's",
      protocol,
      three.perSecond / one.perSecond,
      { atLeast: 0.7 },
    );
    for (const { replicas = [] } of Object.values(sides))
      await Promise.all(replicas.map(({ stop }) => stop()));
  }

  const counted = (await kube.call("GET", "/api/v1/namespaces/default/resourcequotas/all")).status.used[
    "count/configmaps"
  ];
  assert.notEqual(counted, "0", "the ResourceQuota counts");
  report.note(
    `Every \`Reserve\` was granted, with no conflict. The API server answered ${conflicts} creations with one.`,
  );
}
