// The only reasons for which a machine may be missing from a count. Each covers single machines, and ends when
// Quorate has been shown them. None looks at what Quorate did.
import { amountOf, COST, GPU, MODELS } from "./world/cloud.js";
import { priceKeys } from "./world/prices.js";

export const STRANGER = "a stranger that has not been seen";
export const LATE = "a node that comes after its slot ended";
export const OUTLIVED = "a machine that outlives all its objects";
export const UNFORETOLD = "a label that nothing foretold";
export const UNREAD = "a member that is unread";
export const UNSIZED = "a size that nothing foretold";

/** Why Quorate cannot know how much this machine takes of this limit, if there is a reason. */
export function excuseOf(world, machine, quota, resource) {
  const { seen, grantedUnder } = machine;
  if (machine.cluster.isUnreadFor(quota)) return UNREAD;
  if (machine.outlived) return OUTLIVED;
  if (!seen && (machine.stranger || machine.sizedLike?.stranger)) return STRANGER;
  if (!seen && (machine.late || machine.sizedLike)) return LATE;
  const keys = quota.terms.map(({ key }) => key);
  if (resource === COST) keys.push(...priceKeys(world.prices, world.setting));
  if (keys.some((key) => isHidden(machine, key))) return UNFORETOLD;

  // Its grant needed no size, and then its cluster entered the quota, or its listed price gave way to a rate.
  const isRepriced = resource === COST && grantedUnder.prices !== world.prices;
  if (machine.unsized && !seen && resource !== "nodes")
    if (!grantedUnder.quotas.includes(quota.name) || isRepriced) return UNSIZED;
}

/** Why Quorate cannot know which share this machine belongs to, if there is a reason. */
export function shareExcuseOf(machine, { shares }) {
  if (shares.some((share) => machine.cluster.isUnreadFor(share))) return UNREAD;
  if (shares.some(({ terms }) => terms.some(({ key }) => isHidden(machine, key)))) return UNFORETOLD;
}

function isHidden({ seen, shown, labels, unforetold }, key) {
  return unforetold.includes(key) && (!seen || shown.metadata.labels[key] !== labels[key]);
}

/**
 * A node that came unannounced may look just like the machine of an open slot. Then one of the two is missing from
 * the count, until the slot's own machine is seen. Gives, for each such node, the machines that it may hide.
 */
export function mixUps({ machines, grants }) {
  return machines
    .filter(({ unannounced, serverless, objects }) => unannounced && !serverless && !objects)
    .map((intruder) => {
      const reached = new Set(grants.filter((grant) => mayPassFor(intruder, grant)));
      // A machine whose slot was taken has none left, and so may take another's in turn.
      for (const { machines: displaced } of reached)
        for (const grant of grants) if (displaced.some((each) => mayPassFor(each, grant))) reached.add(grant);
      const hidden = [...reached].flatMap((grant) => grant.machines.filter(({ seen }) => !seen));
      return { excuse: intruder.stranger ? STRANGER : LATE, hidden };
    });
}

/** Whether all that Quorate has seen of a Node fits a machine of this grant. */
function mayPassFor(machine, { reservation, node, models, mayVary }) {
  const { cluster, shown, firstShown, namesIt, grant, size } = machine;
  if (cluster !== reservation.cluster) return false;
  if (!shown || firstShown < reservation.time || (namesIt && grant.reservation !== reservation)) return false;
  const { labels } = shown.metadata;
  const differs = (key, values) => key in labels && values.length > 0 && !values.includes(labels[key]);
  if (Object.entries(node.labels).some(([key, value]) => differs(key, [value]))) return false;
  if (node.undecidedLabels.some(({ key, values }) => differs(key, values))) return false;

  const gpus = GPU in shown.status.capacity ? size[GPU] : 0;
  if (mayVary) {
    const most = (resource) => amountOf(resource, node.capacity[resource] ?? "0");
    const isWithin = size.cpu <= most("cpu") && size.memory <= most("memory") && gpus <= most(GPU);
    return isWithin || most("cpu") === 0;
  }
  const model = MODELS[models[0]];
  return size.cpu === model.cpu && Math.abs(size.memory / model.memory - 1) < 0.1 && gpus <= model.gpus;
}
