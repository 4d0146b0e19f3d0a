// Cluster API: a MachineDeployment is scaled through the webhook, and its Machines live on the hub.
import { aMachine, aMachineDeployment, aTemplate } from "../../support/fleet-objects.js";
import { unlessStale } from "../service.js";
import { outcomeWords } from "../words.js";
import {
  GPU,
  marketLabels,
  nominalSize,
  quantities,
  REGION,
  TEAM,
  TYPE,
  typeOf,
  WATTS,
  ZONE,
} from "../world/cloud.js";
import { providerIdOf } from "../world/node.js";

const replicasOf = (world, group) =>
  world.alive.filter((each) => each.group === group && !each.draining).length;

/** Creates the groups. One that only its nodes can size starts with a node. */
export function startDeployments(world) {
  const { setting } = world;
  world.deployments = setting.deployments.map((described) => {
    const group = { ...described, cluster: world.clusters[0], version: 0 };
    if (group.sizedBy === "type" && !setting.catalogue.includes(group.model)) group.sizedBy = "annotations";
    // Only its type can tell of a resource that no Node or template has.
    group.declaresLabels ||= group.sizedBy === "type" || setting.quotas.some(({ limits }) => WATTS in limits);
    group.publish = () => {
      const replicas = replicasOf(world, group);
      if (replicas === group.replicas) return;
      Object.assign(group, { replicas, version: group.version + 1 });
      group.cluster.watches.store(group, groupObjects(group, setting));
    };
    if (group.sizedBy === "nodes")
      world.register(addMachine(world, group, `${group.name}-0`, { stranger: true }));
    group.publish();
    return group;
  });
}

function groupObjects(group, setting) {
  const { name, model, sizedBy, zone, team, replicas } = group;
  const { cpu, memory, [GPU]: gpus } = nominalSize(model, setting);
  const size = quantities({ cpu, memory });
  const shapes = {
    annotations: { ...size, ...(gpus > 0 && { "gpu-type": GPU, "gpu-count": gpus }) },
    "template and outdated annotations": { cpu: 2, memory: "4096Mi" },
    type: size,
  };
  const labels = { [TYPE]: typeOf(model), [ZONE]: zone, ...marketLabels(group.spot, setting) };
  const shape = {
    ...shapes[sizedBy],
    ...(group.declaresLabels && {
      labels: Object.entries(labels)
        .map((pair) => pair.join("="))
        .join(","),
    }),
  };
  const options = { cluster: "prod", replicas, shape, template: name, zone, uid: name };
  const deployment = aMachineDeployment(`eu/${name}`, options);
  deployment.metadata.resourceVersion = String(group.version);
  if (team) deployment.spec.template.metadata.labels = { group: name, [TEAM]: team };
  const template = aTemplate(`eu/${name}`, quantities({ cpu, memory, [GPU]: gpus }));
  return sizedBy.startsWith("template") ? [template, deployment] : [deployment];
}

export function machineObjects(machine) {
  const { name, group, launched, node, draining, respelt } = machine;
  machine.hasNodeRef ||= node && !node.lacks.includes("cloud");
  const providerID =
    launched && (respelt ? providerIdOf(machine).replace("machines", "MACHINES") : providerIdOf(machine));
  return [
    aMachine(`eu/${name}-machine`, {
      cluster: "prod",
      uid: name,
      owners: { MachineDeployment: group.name },
      labels: group.team && { [TEAM]: group.team },
      providerID,
      node: machine.hasNodeRef ? name : undefined,
      deleting: draining,
    }),
  ];
}

function addMachine(world, group, name, facts) {
  const { familyKey, market } = world.setting;
  const { cluster, model, declaresLabels } = group;
  const unforetold = [
    REGION,
    ...(declaresLabels ? [] : [TYPE, ZONE, market?.key]),
    ...(declaresLabels && world.knows(cluster, model) ? [] : [familyKey]),
  ];
  return world.addMachine(name, cluster, group, { group, objects: machineObjects, unforetold, ...facts });
}

function review(world, group, change) {
  const scaleOf = (replicas) => ({
    apiVersion: "autoscaling/v1",
    kind: "Scale",
    metadata: { namespace: "eu", name: group.name, resourceVersion: String(group.version) },
    spec: { replicas: replicas || undefined },
  });
  const resource = { group: "cluster.x-k8s.io", resource: "machinedeployments" };
  const request = { oldObject: scaleOf(group.replicas), resource, subResource: "scale" };
  return world.service.admitScale(scaleOf(group.replicas + change), request);
}

/** A Machine that begins to go is one replica less, and the webhook hears of that first. */
export async function scaleDown(world, { group, objects, draining }) {
  if (!group || !objects || draining) return;
  await review(world, group, -1);
  if (["Machine", "MachineDeployment"].every((kind) => group.cluster.watches.stalled.has(kind)))
    world.count("scale-downs that no watch shows");
}

/** Whether the webhook lets a group grow by this many. */
export async function mayGrow(world, group, count) {
  const reply = await review(world, group, count).catch(unlessStale);
  const isAdmitted = reply !== undefined && !reply.refusal;
  world.count(isAdmitted ? "scale-ups admitted" : "scale-ups refused");
  return isAdmitted;
}

export const clusterApi = {
  scale: {
    weight: 7,
    on: (world) => world.deployments,
    choose: (dice) => ({ count: dice.pick([1, 1, 2]), respelt: dice.oneIn(4) }),
    async play(world, { id, count, respelt }, group) {
      const scaling = `${group.name} is scaled from ${group.replicas} to ${group.replicas + count}.`;
      if (!(await mayGrow(world, group, count))) return `${scaling} It is refused.`;
      const machines = Array.from({ length: count }, (_, index) =>
        addMachine(world, group, `m${id}-${index + 1}`, { respelt }),
      );
      for (const machine of machines) world.publish(machine);
      return `${scaling} ${outcomeWords(machines)}${respelt ? " Machines spell provider ids in capitals." : ""}`;
    },
  },
};
