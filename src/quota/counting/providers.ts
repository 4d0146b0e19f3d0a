// What is particular to each cloud and node provisioner. No other rule names one.
import type { Shape } from "../../model/shape.js";

export interface Provisioner {
  /** The label that Karpenter puts on a NodeClaim of this provider. It is named after the claim's `nodeClassRef`. */
  readonly nodeClassLabel: string;
  /** The labels that describe an instance type start with this. */
  readonly prefix: string;
  /** What follows the prefix. A machine has some of these, such as `gpu-name` only if it has a GPU. */
  readonly typeLabels: readonly string[];
  /** Provisioners of one cloud give a type the same values, each under its own prefix. */
  readonly cloud: string;
}

const EC2_LABELS = [
  ...["category", "family", "generation", "size", "hypervisor", "cpu", "cpu-manufacturer", "memory"],
  ...["cpu-sustained-clock-speed-mhz", "ebs-bandwidth", "network-bandwidth", "local-nvme"],
  ...["encryption-in-transit-supported", "gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory"],
  ...["accelerator-name", "accelerator-manufacturer", "accelerator-count"],
];

export const PROVISIONERS: readonly Provisioner[] = [
  {
    nodeClassLabel: "karpenter.k8s.aws/ec2nodeclass",
    prefix: "karpenter.k8s.aws/instance-",
    typeLabels: EC2_LABELS,
    cloud: "aws",
  },
  // EKS Auto Mode.
  {
    nodeClassLabel: "eks.amazonaws.com/nodeclass",
    prefix: "eks.amazonaws.com/instance-",
    typeLabels: EC2_LABELS,
    cloud: "aws",
  },
  // AKS node auto-provisioning.
  {
    nodeClassLabel: "karpenter.azure.com/aksnodeclass",
    prefix: "karpenter.azure.com/sku-",
    typeLabels: ["name", "family", "version", "cpu", "memory", "gpu-name", "gpu-manufacturer", "gpu-count"],
    cloud: "azure",
  },
];

/** Labels that follow from the instance type on machines of one provider, and that other machines lack. */
const PROVIDER_LABEL =
  /^(?:karpenter\.[\w.-]+|eks\.amazonaws\.com|kubernetes\.azure\.com)\/(?:instance|sku)-|^cloud\.google\.com\/machine-family$/;

/** The record of a type may lack these although its machines have them. EC2's descriptions of types do. */
const NOT_ALWAYS_DESCRIBED = /\/instance-(?:network-bandwidth|tenancy)$/;

/** These look like type labels, but each launch chooses them. */
const CHOSEN_AT_LAUNCH = /\/instance-tenancy$/;

/** On Compute Engine, GPUs are attached to an N1 machine, and its type does not say so. */
const HAS_ATTACHED_DEVICES = /^(?:n1|custom)-/;

const ACCELERATOR =
  /^(?:nvidia\.com\/gpu|amd\.com\/gpu|habana\.ai\/gaudi|aws\.amazon\.com\/neuron|google\.com\/tpu)$/;

export const isProviderLabel = (key: string) => PROVIDER_LABEL.test(key);
export const isAlwaysDescribed = (key: string) => !NOT_ALWAYS_DESCRIBED.test(key);
export const isChosenAtLaunch = (key: string) => CHOSEN_AT_LAUNCH.test(key);
export const hasAttachedDevices = (type: string) => HAS_ATTACHED_DEVICES.test(type);
export const isAccelerator = (resource: string) => ACCELERATOR.test(resource);

export function provisionerOf(shape: Shape): Provisioner | undefined {
  return PROVISIONERS.find(({ nodeClassLabel }) => shape.labels.has(nodeClassLabel));
}

/** The provisioner that sets this type label. */
export function provisionerSetting(key: string): Provisioner | undefined {
  return PROVISIONERS.find(({ prefix }) => key.startsWith(prefix));
}

/** This label and its twins: `karpenter.k8s.aws/instance-cpu` is `eks.amazonaws.com/instance-cpu` in Auto Mode. */
export function spellingsOf(key: string): string[] {
  const owner = provisionerSetting(key);
  if (!owner) return [key];
  const twins = PROVISIONERS.filter((each) => each !== owner && each.cloud === owner.cloud);
  return [key, ...twins.map(({ prefix }) => prefix + key.slice(owner.prefix.length))];
}

/** A virtual node stands for no machine, and the capacity that it reports is made up. */
export function isVirtual(shape: Shape): boolean {
  return shape.label("type") === "virtual-kubelet";
}

/** It counts, but no autoscaler launches it, so it is never the node that a slot waits for. */
export function isServerless(shape: Shape): boolean {
  return shape.label("eks.amazonaws.com/compute-type") === "fargate";
}

/**
 * The same text for every spelling of a provider id. Azure's ids differ in case and in their number of slashes,
 * and AWS's and OpenStack's may leave out the zone or region.
 */
export function machineIdOf(providerId: string): string {
  const [scheme = "", ...path] = providerId.toLowerCase().split(/:?\/+/).filter(Boolean);
  if (scheme === "aws" || scheme === "openstack") return `${scheme}/${path.at(-1) ?? ""}`;
  return (scheme === "oci" ? path : [scheme, ...path]).join("/");
}
