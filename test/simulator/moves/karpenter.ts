// Karpenter: a NodeClaim passes both webhooks, and the cloud launches whatever its requirements still allow.
import { unlessStale } from "../service.js";
import { listOf, outcomeWords } from "../words.js";
import { GPU, isFixed, meets, nominalSize, quantities, TEAM, TEAMS, trueLabels } from "../world/cloud.js";
import { TYPE, typeOf, ZONE, ZONES } from "../world/cloud.js";
import { deletionOf, providerIdOf } from "../world/node.js";
import { machineObjects, mayGrow } from "./cluster-api.js";

const MACHINE = "cluster.x-k8s.io/machine";
const POOL = { "karpenter.sh/nodepool": "default" };

function newClaim({ id, models, zones, team, spots }, { market }) {
  const requirements = [
    { key: TYPE, operator: "In", values: models.map(typeOf) },
    { key: ZONE, operator: "In", values: zones },
  ];
  if (market) {
    const values = spots.map((spot) => (spot ? market.spot : market.onDemand));
    requirements.push({ key: market.key, operator: "In", values });
  }
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: { generateName: `k${id}-`, labels: { ...POOL, ...(team && { [TEAM]: team }) } },
    spec: { requirements, resources: { requests: { cpu: "1", memory: "1Gi" } } },
  };
}

function claimOf(machine, setting) {
  const { claim, node, launched, disrupted } = machine;
  const { cpu, memory, [GPU]: gpus } = nominalSize(machine.model, setting);
  const atLaunch = launched && {
    providerID: providerIdOf(machine),
    capacity: quantities({ cpu, memory: Math.floor(memory * 0.925), [GPU]: gpus }),
    nodeName: node?.lacks.every((piece) => piece === "devices") ? machine.name : undefined,
  };
  const labels = launched ? machine.launchLabels : claim.metadata.labels;
  return {
    ...claim,
    metadata: { ...claim.metadata, labels, deletionTimestamp: deletionOf(machine) },
    status: { ...atLaunch, conditions: disrupted && [{ type: "DisruptionReason", status: "True" }] },
  };
}

function addMachine(world, id, cluster, place, claim, group) {
  const { setting } = world;
  const machine = world.addMachine(`k${id}`, cluster, place, {
    claim,
    group,
    objects: (self) => [claimOf(self, setting), ...(group ? machineObjects(self) : [])],
    unforetold: world.knows(cluster, place.model) ? [] : [setting.familyKey],
    unsized: !group && !world.knows(cluster, place.model),
    sizedLike: group ? undefined : world.misleaderOn(cluster, place.model),
  });
  machine.launchLabels = Object.assign(machine.labels, POOL);
  world.publish(machine);
  return machine;
}

export const karpenter = {
  claim: {
    weight: 8,
    on: (world) => world.reachable,
    choose: (dice, { setting }) => ({
      models: dice.upTo(3, setting.models.filter(isFixed)),
      zones: dice.upTo(2, ZONES),
      team: dice.pick([...TEAMS, undefined]),
      spots: dice.upTo(setting.market ? 3 : 1, [false, true]),
      offering: dice.between(0, 11),
      lost: dice.oneIn(12),
    }),
    async play(world, step, cluster) {
      const { setting } = world;
      const { models, zones, team, spots } = step;
      const { claim } =
        (await world.service.admitClaim(cluster, newClaim(step, setting)).catch(unlessStale)) ?? {};
      const markets = setting.market
        ? `, ${listOf(
            spots.map((spot) => (spot ? "spot" : "on demand")),
            "or",
          )}`
        : "";
      const asks = `Karpenter claims ${listOf(models.map(typeOf), "or")} in zone ${listOf(zones, "or")}${markets}.`;
      if (!claim) {
        world.count("claims refused");
        return `${asks} It is refused.`;
      }
      if (step.lost) return `${asks} It is admitted, but never stored.`;

      const wanted = models.flatMap((model) =>
        zones.flatMap((zone) => spots.map((spot) => ({ model, zone, team, spot }))),
      );
      const left = wanted.filter((place) => meets(trueLabels(place, setting), claim.spec.requirements));
      world.count(left.length < wanted.length ? "claims narrowed" : "claims admitted whole");
      if (new Set(left.map(({ spot }) => spot)).size < spots.length)
        world.count("claims narrowed to one capacity type");
      const place = left[step.offering % left.length];
      return `${asks} ${outcomeWords([addMachine(world, step.id, cluster, place, claim)])}`;
    },
  },

  // Karpenter's Cluster API provider launches a claim by scaling a group up, and notes which Machine it got.
  claimOfGroup: {
    weight: 3,
    on: (world) => world.deployments,
    async play(world, { id }, group) {
      const { cluster, model, zone, team, spot } = group;
      const wanted = newClaim({ id, models: [model], zones: [zone], team, spots: [spot] }, world.setting);
      const { claim } = (await world.service.admitClaim(cluster, wanted).catch(unlessStale)) ?? {};
      const asks = `Karpenter claims a machine of ${group.name}.`;
      if (!claim || !(await mayGrow(world, group, 1))) return `${asks} It is refused.`;
      claim.metadata.annotations = { ...claim.metadata.annotations, [MACHINE]: `eu/k${id}-machine` };
      return `${asks} ${outcomeWords([addMachine(world, id, cluster, group, claim, group)])}`;
    },
  },

  disrupt: {
    weight: 4,
    on: (world) => world.alive.filter(({ claim, node, disrupted }) => claim && node && !disrupted),
    play(world, _, machine) {
      machine.disrupted = true;
      world.publish(machine);
      return `Karpenter marks ${machine.name} for replacement.`;
    },
  },
};
