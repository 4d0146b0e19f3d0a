import assert from "node:assert/strict";
import { readCatalogue, showType } from "../../src/server/catalogue-file.js";
import { aNode, aSlice, GPU } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { nodeClaimObject, nodeObject } from "../support/kube-objects.js";
import { quorate, serve } from "../support/service.js";

const TYPE = "node.kubernetes.io/instance-type";
const read = (text) => readCatalogue(Buffer.from(text), "types.yaml").map(showType);

describe("the instance-type catalogue", () => {
  const folder = scratchFolder();
  let service;
  afterEach(() => service?.stop());

  const GOOD = "- name: a\n  capacity: {cpu: 2, memory: 4Gi}\n";
  for (const [text, complaint] of [
    ["# nothing", /types.yaml: is empty; write \[\]/],
    [GOOD + GOOD, /types.yaml:3: instance type "a": it is on line 1 too/],
    [`${GOOD}  lables: {}`, /types.yaml:1: .*unknown key "lables"/],
    [`${GOOD}  labels: {topology.kubernetes.io/zone: a}`, /which each launch decides/],
    [GOOD.replace("4Gi", "4GB"), /capacity.memory: "4GB" is not a quantity/],
    [GOOD.replace("cpu", "cpus"), /capacity: needs "cpu" and "memory"/],
    ["- capacity: {cpu: 2, memory: 4Gi}", /name: is required/],
    [GOOD.replace("}", ", quorate.dev/hourly-cost: 1}"), /types.yaml:1: .*belongs in the file of --prices/],
    ["- c5.large", /must be a map/],
  ])
    it(`refuses a file with ${complaint.source}`, () => assert.throws(() => read(text), complaint));

  it("is made from EC2's description", async () => {
    const InstanceTypes = [
      {
        InstanceType: "g4dn.xlarge",
        Hypervisor: "nitro",
        ProcessorInfo: {
          SupportedArchitectures: ["i386", "x86_64"],
          SustainedClockSpeedInGhz: 2.5,
          Manufacturer: "Intel",
        },
        VCpuInfo: { DefaultVCpus: 4 },
        MemoryInfo: { SizeInMiB: 16384 },
        InstanceStorageInfo: { TotalSizeInGB: 125, NvmeSupport: "required" },
        GpuInfo: {
          Gpus: [{ Name: "T4", Manufacturer: "NVIDIA", Count: 1, MemoryInfo: { SizeInMiB: 16384 } }],
        },
      },
      {
        InstanceType: "inf2.24xlarge",
        VCpuInfo: { DefaultVCpus: 96 },
        MemoryInfo: { SizeInMiB: 393216 },
        NeuronInfo: { NeuronDevices: [{ Name: "Inferentia2", Count: 6, CoreInfo: { Count: 2 } }] },
      },
    ];
    const { stdout } = await quorate(["instance-types", "-f", "-"], {
      input: JSON.stringify({ InstanceTypes }),
    });
    const [gpu, neuron] = read(stdout);
    assert.deepEqual(gpu.capacity, { cpu: "4", memory: "16Gi", "nvidia.com/gpu": "1" });
    assert.equal(
      Object.entries(gpu.labels)
        .map((label) => label.join("=").replace("karpenter.k8s.aws/instance-", ""))
        .join(" "),
      "capability-flex=false category=g cpu=4 cpu-manufacturer=intel cpu-sustained-clock-speed-mhz=2500 " +
        "encryption-in-transit-supported=false family=g4dn generation=4 gpu-count=1 gpu-manufacturer=nvidia " +
        "gpu-memory=16384 gpu-name=t4 hypervisor=nitro local-nvme=125 memory=16384 size=xlarge kubernetes.io/arch=amd64",
    );
    assert.equal(neuron.capacity["aws.amazon.com/neuroncore"], "12");
    assert.equal(neuron.labels["karpenter.k8s.aws/instance-accelerator-manufacturer"], "aws");
  });

  it("gives physical GPUs, and one for a fraction of a GPU", async () => {
    const node = (name, labels, more) =>
      aNode(name, { labels: { [TYPE]: name, ...labels }, capacity: { cpu: 4, memory: "16Gi", ...more } });
    const items = [
      node("sliced", { [`${GPU}.count`]: "2", [`${GPU}.replicas`]: "4" }, { [GPU]: 8 }),
      node("dra"),
      aSlice("gpus", "dra", 3),
    ];
    const fraction = {
      InstanceType: "g6f.large",
      VCpuInfo: { DefaultVCpus: 2 },
      MemoryInfo: { SizeInMiB: 8192 },
      GpuInfo: { Gpus: [{ Name: "L4", Manufacturer: "NVIDIA", Count: 0, LogicalGpuCount: 1 }] },
    };
    const files = [folder.write("nodes.json", { kind: "List", items }), folder.write("ec2.json", fraction)];
    const { stdout } = await quorate(["instance-types", ...files.flatMap((file) => ["-f", file])]);
    assert.deepEqual(
      read(stdout).map(({ name, capacity }) => `${name}=${capacity[GPU]}`),
      ["dra=3", "g6f.large=1", "sliced=2"],
    );
  });

  it("sizes a claim as the file changes, and is made from launched machines only", async () => {
    const node = nodeObject("n", { [TYPE]: "small", "kubernetes.io/arch": "arm64", pool: "a" });
    const items = [node, nodeClaimObject("claim", { [TYPE]: "a" })];
    const dump = folder.write("dump.json", { apiVersion: "v1", kind: "List", items });
    service = await serve(["--manifests", dump, "--instance-types", folder.write("types.yaml", GOOD)]);
    const claimCpus = async () =>
      (await service.inventory.listNodes({ cluster: "local" })).nodes.find(({ name }) => name === "claim")
        .shape.capacity.cpu;
    assert.equal(await claimCpus(), "2");
    folder.write("types.yaml", GOOD.replace("2", "8"));
    await eventually(async () => assert.equal(await claimCpus(), "8"));
    folder.write("types.yaml", "- name: a");
    await eventually(() =>
      assert.match(service.process.output(), /types.yaml:1: .*the instance types stay as they were/),
    );
    assert.equal(await claimCpus(), "8");

    const small = {
      name: "small",
      capacity: node.status.capacity,
      labels: { "kubernetes.io/arch": "arm64" },
    };
    const sources = [
      ["-f", dump],
      ["--server", service.addresses.grpc, "--timeout", "10s"],
    ];
    for (const { stdout } of await Promise.all(sources.map((flags) => quorate(["instance-types", ...flags]))))
      assert.deepEqual(read(stdout), [small]);
  });
});
