// The real programs, as KARPENTER_BIN and CLUSTER_AUTOSCALER_BIN name them.
import assert from "node:assert/strict";
import { freePorts } from "../../support/ports.js";
import { startProcess } from "../../support/processes.js";
import { GO_ENV } from "../harness/control-planes.js";
import { KWOK_TYPES } from "../harness/instance-types.js";

/** What each program has logged as its version. */
export const versions = new Map();

export const real = {
  storiesAtOnce: 8,
  slowBootMs: 30_000,

  async karpenter(world, cluster, { builtInTypes }) {
    const [metrics, health] = await freePorts(2);
    const args = [
      ...(builtInTypes ? [] : [`--instance-types-file-path=${world.write("kwok-types.json", KWOK_TYPES)}`]),
      ...[`--metrics-port=${metrics}`, `--health-probe-port=${health}`],
      ...["--disable-leader-election=true", "--log-level=debug"],
    ];
    const env = { ...GO_ENV, KUBECONFIG: cluster.kube.kubeconfig };
    const running = cluster.keep("karpenter", startProcess(process.env.KARPENTER_BIN, args, { env }));
    await running.until(() => assert.match(running.output(), /"Starting workers"/));
    versions.set("Karpenter", /"version":"(.*?)"/.exec(running.output())?.[1]);
    await cluster.until(async () => {
      for (const { status } of (await cluster.kube.call("GET", "/apis/karpenter.sh/v1/nodepools")).items)
        assert.equal(status.conditions.find(({ type }) => type === "Ready").status, "True");
    });
    // It looks at a pending pod every 10 seconds, and then waits a second for more.
    return { retryMs: 13_000 };
  },

  async clusterAutoscaler(world, cluster, settings) {
    const { hub, address, expander, capacityQuotas, balance, scaleDown, maxCores } = settings;
    const { backOffMs, defaultPace } = settings;
    const config = hub?.kube.kubeconfig ?? world.write(`cloud-${address}`, { address, grpc_timeout: "10s" });
    const args = [
      ...[
        `--kubeconfig=${cluster.kube.kubeconfig}`,
        "--address=127.0.0.1:0",
        "--leader-elect=false",
        "--v=2",
      ],
      ...[`--cloud-provider=${hub ? "clusterapi" : "externalgrpc"}`, `--cloud-config=${config}`],
      hub && `--node-group-auto-discovery=clusterapi:clusterName=${cluster.name.split("/")[1]}`,
      expander && "--expander=grpc,least-waste",
      expander && [`--grpc-expander-url=${expander.address}`, `--grpc-expander-cert=${expander.certFile}`],
      capacityQuotas && "--capacity-quotas-enabled",
      balance && "--balance-similar-node-groups",
      scaleDown && ["unneeded-time", "delay-after-add"].map((flag) => `--scale-down-${flag}=1s`),
      scaleDown && "--unremovable-node-recheck-timeout=1s",
      maxCores && `--cores-total=0:${maxCores}`,
      backOffMs && ["initial", "max"].map((flag) => `--${flag}-node-group-backoff-duration=${backOffMs}ms`),
      !defaultPace && ["--scan-interval=2s", "--kube-client-qps=50"],
    ];
    const running = cluster.keep(
      "cluster-autoscaler",
      startProcess(process.env.CLUSTER_AUTOSCALER_BIN, args.flat().filter(Boolean), { env: GO_ENV }),
    );
    const status = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";
    await cluster.until(
      async () =>
        assert.match((await cluster.kube.call("GET", status)).data.status, /autoscalerStatus: Running/),
      () => running.child.exitCode !== null,
    );
    versions.set("Cluster Autoscaler", /\] Cluster Autoscaler (\S+)/.exec(running.output())?.[1]);
    // A scale-up that is trimmed takes up to three loops.
    return { retryMs: defaultPace ? 32_000 : 10_000 };
  },
};
