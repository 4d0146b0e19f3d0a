// The only reasons for which a machine may be missing from a count. Each covers single machines, and ends when
// Quorate has been shown them. None looks at what Quorate did.
import { amountOf, GPU, MODELS } from "./world/cloud.js";

export const STRANGER = "a stranger that has not been seen";
export const LATE = "a node that comes after its slot ended";
export const OUTLIVED = "a machine that outlives all its objects";
export const UNFORETOLD = "a label that nothing foretold";

/** Why Quorate cannot know that this machine counts against this quota, if there is a reason. */
export function excuseOf(machine, quota) {
  const { seen, shown, labels, unforetold } = machine;
  if (machine.outlived) return OUTLIVED;
  if (!seen && (machine.stranger || machine.sizedLike?.stranger)) return STRANGER;
  if (!seen && (machine.late || machine.sizedLike)) return LATE;
  const isHidden = (key) => unforetold.includes(key) && (!seen || shown.metadata.labels[key] !== labels[key]);
  if (quota.terms.some(({ key }) => isHidden(key))) return UNFORETOLD;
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
function mayPassFor({ shown, firstShown, namesIt, grant, size }, { reservation, node, models, mayVary }) {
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
