import type { Group } from "../../fleet/cluster-api/groups.js";
import type { Machine } from "../../fleet/cluster-api/machines.js";
import type { MachineGroupSchema, MachineSchema } from "../../gen/quorate/v1/inventory_pb.js";
import type { Wire } from "./fields.js";
import { showShape } from "./nodes.js";

export function showGroup(group: Group): Wire<typeof MachineGroupSchema> {
  const { cluster, kind, namespace, name, parent, replicas, readyReplicas, shape } = group;
  return {
    cluster,
    kind,
    namespace,
    name,
    parent,
    replicas,
    readyReplicas,
    node: shape.capacity.size + shape.labels.size > 0 ? showShape(shape) : undefined,
    reserved: group.countsIn === undefined ? 0 : group.wanted,
    problems: [...group.problems],
  };
}

export function showMachine(machine: Machine): Wire<typeof MachineSchema> {
  const { cluster, namespace, name, phase, providerId } = machine;
  return {
    cluster,
    namespace,
    name,
    group: machine.groups.at(-1)?.name,
    phase,
    providerId,
    node: machine.nodeName,
    problems: [...machine.problems],
  };
}
