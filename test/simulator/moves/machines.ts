// The life of any machine, from its launch to its end, and machines that nobody asked for.
import { listOf, machineWords } from "../words.js";
import { GPU, placeLabels, TEAM, TEAMS, WATTS } from "../world/cloud.js";
import { PIECES } from "../world/node.js";
import { choosePlace } from "../world/setting.js";
import { scaleDown } from "./cluster-api.js";

const those = (test) => (world) => world.alive.filter(test);
const chooseLacks = (dice) => ({ lacks: dice.oneIn(4) ? [] : dice.some(Object.keys(PIECES)) });

function lackWords({ node }) {
  return node.lacks.length > 0
    ? `, without its ${listOf(
        node.lacks.map((piece) => PIECES[piece]),
        "or",
      )}`
    : "";
}

/** A move that changes one machine, whose objects then follow. */
function change(weight, test, play, choose) {
  return {
    weight,
    choose,
    on: those(test),
    async play(world, step, machine) {
      const sentence = await play(machine, step, world);
      world.publish(machine);
      return sentence;
    },
  };
}

export const machines = {
  launch: change(
    4,
    ({ launched, objects, group }) => !launched && (objects || group),
    (machine) => {
      machine.launched = {};
      return `${machine.name} is launched.`;
    },
  ),

  register: {
    weight: 14,
    on: those(({ launched }) => !launched?.registered),
    choose: chooseLacks,
    play(world, { lacks }, machine) {
      world.register(machine, lacks);
      return `${machine.name} registers${lackWords(machine)}.`;
    },
  },

  report: change(
    7,
    ({ node }) => node?.lacks.length > 0,
    ({ name, node }, { piece }) => {
      node.lacks = node.lacks.filter((each) => each !== piece);
      return `${name} reports its ${PIECES[piece]}.`;
    },
    (dice, _, { node }) => ({ piece: dice.pick(node.lacks) }),
  ),

  relabel: change(
    1,
    ({ seen, node }) => seen && node,
    (machine, { team }) => {
      machine.labels = { ...machine.labels, [TEAM]: team };
      machine.unforetold = [...machine.unforetold, TEAM];
      return `Somebody gives ${machine.name} to team ${team}.`;
    },
    (dice) => ({ team: dice.pick(TEAMS) }),
  ),

  restartPlugIn: change(
    1.5,
    ({ seen, node, size }) => seen && node && size[GPU] > 0,
    ({ name, node }) => {
      node.plugInIsDown = !node.plugInIsDown;
      return `The device plug-in of ${name} ${node.plugInIsDown ? "stops" : "is back"}.`;
    },
  ),

  // Karpenter would terminate the machine of a Node that is deleted.
  deleteNode: change(
    1.5,
    ({ node, claim }) => node && !claim && !node.lacks.includes("cloud"),
    (machine) => {
      const { node, objects } = machine;
      Object.assign(machine, { node: undefined, lacked: node.lacks, seen: false, outlived: !objects });
      return `The Node of ${machine.name} is deleted, and the machine runs on.`;
    },
  ),

  registerAgain: {
    weight: 8,
    on: those(({ node, launched }) => !node && launched?.registered),
    play(world, _, machine) {
      world.register(machine, machine.lacked);
      return `${machine.name} registers again${lackWords(machine)}.`;
    },
  },

  drain: change(
    1.5,
    ({ objects, draining }) => objects && !draining,
    async (machine, _, world) => {
      await scaleDown(world, machine);
      machine.draining = true;
      return `${machine.name} is scaled down, and drains.`;
    },
  ),

  end: change(
    3,
    () => true,
    async (machine, _, world) => {
      await scaleDown(world, machine);
      machine.gone = true;
      return machine.launched ? `${machine.name} is terminated.` : `The launch of ${machine.name} fails.`;
    },
  ),

  stranger: {
    weight: 2,
    on: (world) => world.clusters,
    choose: (dice, { setting }) => ({ ...choosePlace(dice, setting.models), ...chooseLacks(dice) }),
    play(world, step, cluster) {
      const machine = world.addMachine(`s${step.id}`, cluster, step, { stranger: true });
      world.register(machine, step.lacks);
      return `A stranger, ${machine.name} (${machineWords(machine)}), registers${lackWords(machine)}.`;
    },
  },

  serverless: {
    weight: 0.7,
    on: (world) => world.clusters,
    choose: (dice, { setting }) => ({ ...choosePlace(dice, setting.models), virtual: dice.oneIn(3) }),
    play(world, step, cluster) {
      const machine = world.addMachine(`s${step.id}`, cluster, step, { stranger: true, serverless: true });
      const mark = step.virtual
        ? { type: "virtual-kubelet" }
        : { "eks.amazonaws.com/compute-type": "fargate" };
      const { cpu, memory } = machine.size;
      machine.labels = { ...placeLabels(step.zone), ...mark };
      machine.advertises = { cpu: String(cpu), memory: `${memory}Mi` };
      machine.size = step.virtual ? {} : { ...machine.size, [GPU]: 0, [WATTS]: 0 };
      world.register(machine);
      return `A ${step.virtual ? "virtual" : "Fargate"} node, ${machine.name}, with ${cpu} CPUs registers in zone ${step.zone}.`;
    },
  },
};
