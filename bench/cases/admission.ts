// One caller creates NodeClaims that all fit, with and without the bypass label. The CPU time is that of the
// service, Redis, kube-apiserver and etcd together.
import assert from "node:assert/strict";
import { loadAll } from "js-yaml";
import { aCertificate } from "../../test/support/certificates.js";
import { eventually } from "../../test/support/eventually.js";
import { NODE_CLAIMS, quotaObject } from "../../test/support/kube-objects.js";
import { documentedWebhooks } from "../../test/support/manual.js";
import { aNewClaim } from "../../test/support/stand-ins/karpenter.js";
import { compare } from "../support/measure.js";
import { range } from "../support/rig.js";
import { wireToKube } from "../support/wire.js";

export async function admission(rig, report) {
  const [kube, redis, certificate] = await Promise.all([rig.kube(), rig.redis(), aCertificate(rig.folder)]);
  const types = range(600, (index) => ({
    name: `m${index % 60}.${Math.floor(index / 60)}xlarge`,
    capacity: { cpu: 2 + (index % 95), memory: `${8 + (index % 380)}Gi` },
    labels: { "kubernetes.io/arch": "amd64", "karpenter.k8s.aws/instance-family": `m${index % 60}` },
  }));
  await kube.create(quotaObject("all", { nodes: 1e6, cpu: 1e7 }));
  const service = await rig.serve(
    ...["--kubeconfig", kube.kubeconfig, ...redis.flags, "--instance-types", rig.write(types)],
    ...[
      "--tls-cert",
      certificate.certFile,
      "--tls-key",
      certificate.keyFile,
      "--webhook-listen",
      "127.0.0.1:0",
      "--enforce",
      "*",
    ],
  );
  const manifests = documentedWebhooks("karpenter");
  await kube.create(
    ...loadAll(
      manifests
        .replaceAll("QUORATE/TOKEN", service.addresses.webhooks)
        .replaceAll("caBundle: CA", `caBundle: ${btoa(certificate.cert)}`),
    ),
  );

  const toKube = rig.keep(wireToKube(kube));
  const side = (labels) => {
    const claim = JSON.stringify(
      aNewClaim(
        types.map(({ name }) => name),
        { labels },
      ),
    );
    return {
      call: () => toKube.call("POST", NODE_CLAIMS, claim),
      pids: [...kube.pids, service.pid, redis.pid],
      calls: 600,
    };
  };
  // The service sees both sides' claims, so that only the webhooks differ.
  const sides = {
    "Creating a NodeClaim through both webhooks": side({}),
    "Creating one with no webhook": side({ "quorate.dev/bypass": "true" }),
  };
  await eventually(async () =>
    assert.match(String(await Object.values(sides)[0].call()), /quorate\.dev\/reservation/),
  );
  const [through, without] = Object.values(report.measured("", await compare(sides, { rounds: 30 })));
  report.ratio(
    "A NodeClaim of 600 types through both webhooks: p99, over that with none",
    "gRPC",
    through.p99 / without.p99,
    { atMost: 1.6 },
  );
}
