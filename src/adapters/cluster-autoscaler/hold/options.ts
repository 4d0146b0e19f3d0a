// The autoscaler's options, decoded into what we need to choose between them.
import { fromBinary } from "@bufbuild/protobuf";
import type { Option } from "../../../gen/autoscaler/expander_pb.js";
import { PodSchema } from "../../../gen/autoscaler/pod_pb.js";
import type { NodeShape } from "../../../gen/quorate/v1/node_pb.js";
import { amountIn } from "../shape.js";

export interface Expansion {
  readonly group: string;
  readonly count: number;
  readonly node: NodeShape;
  /** Options that would place the same pod share one object for it. */
  readonly pods: ReadonlySet<PendingPod>;
}

/** What its containers request. */
export interface PendingPod {
  readonly cpu: number;
  readonly memory: number;
}

/** The autoscaler lets memory differ by 1.5% unless it is told otherwise. */
const MEMORY_TOLERANCE = 0.05;

export function expansionsOf(options: readonly Option[], nodeOf: (group: string) => NodeShape): Expansion[] {
  const known = new Map<string, PendingPod>();
  const podOf = (bytes: Uint8Array) => {
    const key = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    const pod = known.get(key) ?? decodePod(bytes);
    known.set(key, pod);
    return pod;
  };
  return options
    .filter(({ count }) => count > 0)
    .map(({ group, count, pods }) => ({ group, count, node: nodeOf(group), pods: new Set(pods.map(podOf)) }));
}

function decodePod(bytes: Uint8Array): PendingPod {
  const containers = fromBinary(PodSchema, bytes).spec?.containers ?? [];
  const total = (resource: string) =>
    containers.reduce(
      (sum, { resources }) => sum + Number(amountIn(resources?.requests[resource]?.text ?? "")),
      0,
    );
  return { cpu: total("cpu"), memory: total("memory") };
}

export function sizeOf({ node }: Expansion, resource: string): number {
  return Number(amountIn(node.capacity[resource] ?? ""));
}

/**
 * Whether `--balance-similar-node-groups` may move some of one option's nodes to the other's group. Labels are left
 * aside, since the autoscaler can be told to ignore any of them.
 */
export function maySpreadTo(from: Expansion, to: Expansion): boolean {
  const [one, other] = [sizeOf(from, "memory"), sizeOf(to, "memory")];
  return (
    from === to ||
    (sizeOf(from, "cpu") === sizeOf(to, "cpu") &&
      Math.abs(one - other) <= Math.max(one, other) * MEMORY_TOLERANCE &&
      [...from.pods].some((pod) => to.pods.has(pod)))
  );
}
