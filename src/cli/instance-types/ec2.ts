// An entry of `aws ec2 describe-instance-types`, under the names that Karpenter's AWS provider gives it.
import type { Field } from "../../kube/fields.js";
import { ONE } from "../../model/quantity.js";
import type { InstanceType } from "../../quota/counting/instance-types.js";

/** Values under names. What is undefined does not apply to the type. */
type Facts<V> = Record<string, V | undefined>;

const ARCHITECTURES = new Map(Object.entries({ x86_64: "amd64", arm64: "arm64" }));
const GPU_RESOURCES = { NVIDIA: "nvidia.com/gpu", AMD: "amd.com/gpu", Habana: "habana.ai/gaudi" };

/** What is odd about it is left in the field's complaints. */
export function projectEc2Type(info: Field): InstanceType {
  const name = info.at("InstanceType").text();
  const architectures = info.at("ProcessorInfo").at("SupportedArchitectures").items();
  const arch = architectures.map((each) => ARCHITECTURES.get(each.text())).find(Boolean);
  const traits = { ...traitsOfName(name), ...traitsOfHardware(info), ...traitsOfDevices(info) };
  const labels = new Map(given(traits).map(([key, value]) => [`karpenter.k8s.aws/instance-${key}`, value]));
  if (arch) labels.set("kubernetes.io/arch", arch);
  const capacity = new Map(given(amountsOf(info)).map(([key, amount]) => [key, BigInt(amount) * ONE]));
  return { name, capacity, labels };
}

/** Memory is the nominal size, which no node exceeds. */
function amountsOf(info: Field): Facts<number> {
  const gpus = info.at("GpuInfo").at("Gpus").items();
  const neurons = info.at("NeuronInfo").at("NeuronDevices").items();
  const total = (devices: Field[], each: (device: Field) => number = () => 1) =>
    devices.reduce((sum, device) => sum + device.at("Count").wholeNumber() * each(device), 0);
  const madeBy = (maker: string) => gpus.filter((gpu) => gpu.at("Manufacturer").text() === maker);
  return {
    cpu: info.at("VCpuInfo").at("DefaultVCpus").wholeNumber(),
    memory: info.at("MemoryInfo").at("SizeInMiB").wholeNumber() * 2 ** 20,
    ...Object.fromEntries(
      Object.entries(GPU_RESOURCES).map(([maker, key]) => [
        key,
        madeBy(maker).reduce((sum, gpu) => sum + gpusOf(gpu), 0),
      ]),
    ),
    "aws.amazon.com/neuron": total(neurons),
    "aws.amazon.com/neuroncore": total(neurons, (device) => device.at("CoreInfo").at("Count").wholeNumber()),
    "vpc.amazonaws.com/efa": info.at("NetworkInfo").at("EfaInfo").at("MaximumEfaInterfaces").wholeNumber(),
  };
}

/** EC2 gives a count of 0 for a fraction of a GPU, as in g6f. Its node reports that as one. */
function gpusOf(gpu: Field): number {
  return gpu.at("Count").wholeNumber() || gpu.at("LogicalGpuCount").wholeNumber() || 1;
}

function traitsOfName(name: string): Facts<string> {
  const [family = "", size] = name.split(".");
  const [, category, generation] = /^([a-z]+)(?:-\d+tb)?(\d+)/.exec(family) ?? [];
  return { family, size, category, generation, "capability-flex": String(family.includes("-flex")) };
}

function traitsOfHardware(info: Field): Facts<string> {
  const [processor, disks, ebs] = [
    info.at("ProcessorInfo"),
    info.at("InstanceStorageInfo"),
    info.at("EbsInfo"),
  ];
  const gigahertz = Number(processor.at("SustainedClockSpeedInGhz").text());
  const hasNvme = disks.at("NvmeSupport").text() !== "unsupported";
  const isEbsOptimized = ebs.at("EbsOptimizedSupport").text() === "default";
  return {
    cpu: valueOf(info.at("VCpuInfo").at("DefaultVCpus")),
    "cpu-manufacturer": valueOf(processor.at("Manufacturer")),
    "cpu-sustained-clock-speed-mhz": String(Math.round(gigahertz * 1000)),
    memory: valueOf(info.at("MemoryInfo").at("SizeInMiB")),
    hypervisor: info.at("Hypervisor").text(),
    "encryption-in-transit-supported":
      valueOf(info.at("NetworkInfo").at("EncryptionInTransitSupported")) ?? "false",
    "local-nvme": hasNvme ? valueOf(disks.at("TotalSizeInGB")) : undefined,
    "ebs-bandwidth": isEbsOptimized
      ? valueOf(ebs.at("EbsOptimizedInfo").at("MaximumBandwidthInMbps"))
      : undefined,
  };
}

/** Only a type with a single model of device is labelled with it. */
function traitsOfDevices(info: Field): Facts<string> {
  const sole = (list: Field) => (list.items().length === 1 ? list.items()[0] : undefined);
  const isNeuron = !info.at("NeuronInfo").missing;
  const gpu = sole(info.at("GpuInfo").at("Gpus"));
  const accelerator = sole(
    isNeuron
      ? info.at("NeuronInfo").at("NeuronDevices")
      : info.at("InferenceAcceleratorInfo").at("Accelerators"),
  );
  return {
    "gpu-name": valueOf(gpu?.at("Name")),
    "gpu-manufacturer": valueOf(gpu?.at("Manufacturer")),
    "gpu-count": valueOf(gpu?.at("Count")),
    "gpu-memory": valueOf(gpu?.at("MemoryInfo").at("SizeInMiB")),
    "accelerator-name": valueOf(accelerator?.at("Name")),
    "accelerator-manufacturer": accelerator && isNeuron ? "aws" : valueOf(accelerator?.at("Manufacturer")),
    "accelerator-count": valueOf(accelerator?.at("Count")),
  };
}

/** As a label spells it. */
function valueOf(field: Field | undefined): string | undefined {
  return !field || field.missing ? undefined : field.text().toLowerCase().replaceAll(" ", "-");
}

function given<V>(facts: Facts<V>): [string, V][] {
  return Object.entries(facts).filter((entry): entry is [string, V] => entry[1] !== undefined);
}
