// Cluster Autoscaler and its provider, with the proxy between them. Their nodes never name a reservation.
import { status } from "@grpc/grpc-js";
import { encodeTemplate } from "../service.js";
import { outcomeWords } from "../words.js";
import { nominalSize, quantities, trueLabels, WATTS } from "../world/cloud.js";
import { providerIdOf } from "../world/node.js";
import { MINUTE } from "../world/world.js";

const TTL = 20 * MINUTE;
const MADE_UP = { "k8s.io/cluster-autoscaler/fake-node-reason": "unregistered" };

export function startProxyGroups(world) {
  world.proxyGroups = world.setting.proxyGroups.map((group) => ({
    ...group,
    cluster: world.cluster(group.in),
  }));
}

function templateOf(group, setting) {
  const capacity = quantities({ ...nominalSize(group.model, setting), [WATTS]: 0 });
  return { labels: trueLabels(group, setting), capacity };
}

/** `act` is what the provider does if the call reaches it, and gives the status of its answer. */
function call(world, group, method, request, act) {
  const members = () => world.alive.filter((each) => each.group === group);
  const { labels, capacity } = templateOf(group, world.setting);
  const provider = {
    targetSize: async () => members().length,
    instances: async () =>
      new Set(
        members()
          .filter(({ launched }) => launched)
          .map(providerIdOf),
      ),
    template: async () => encodeTemplate(labels, capacity),
  };
  const forward = async () => ({ code: act() });
  return world.service.throughProxy(
    group.cluster,
    method,
    { id: group.name, ...request },
    { provider, forward, ttl: TTL },
  );
}

export const proxy = {
  increase: {
    weight: 8,
    on: (world) => world.proxyGroups.filter(({ cluster }) => cluster.loaded),
    choose: (dice) => ({ count: dice.pick([1, 1, 2, 3]), fallsShort: dice.oneIn(6) }),
    async play(world, { id, count, fallsShort }, group) {
      const node = { ...templateOf(group, world.setting), undecidedLabels: [] };
      const reservation = { cluster: group.cluster, time: world.now, expires: world.now + TTL };
      const grant = { reservation, node, models: [group.model], machines: [] };
      const { code } = await call(world, group, "increase", { delta: count }, () => {
        for (let number = 1; number <= count - (fallsShort ? 1 : 0); number++)
          grant.machines.push(world.addMachine(`p${id}-${number}`, group.cluster, group, { group, grant }));
        world.grants.push(grant);
        return fallsShort ? status.UNKNOWN : status.OK;
      });
      world.count([status.OK, status.UNKNOWN].includes(code) ? "increases passed on" : "increases refused");
      const failing = code === status.UNKNOWN ? ", and the provider fails at the last" : "";
      return `Cluster Autoscaler grows ${group.name} by ${count}${failing}. ${outcomeWords(grant.machines)}`;
    },
  },

  giveUp: {
    weight: 2,
    on: (world) =>
      world.alive.filter(
        ({ group, grant, launched, cluster }) => group && grant && !launched?.registered && cluster.loaded,
      ),
    async play(world, _, machine) {
      const [method, request] = machine.launched
        ? ["deleteNodes", { nodes: [{ annotations: MADE_UP }] }]
        : ["decrease", { delta: -1 }];
      await call(world, machine.group, method, request, () => {
        machine.gone = true;
        return status.OK;
      });
      return `Cluster Autoscaler gives up on ${machine.name}.`;
    },
  },
};
