// Gathers the evidence about a machine or an ask, for `sizeOf`.
import { merge } from "../../model/merge.js";
import { NODE_POOL } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { Ask } from "../reservations/reservations.js";
import { hardwareOf, isDevice, reportOf } from "./devices.js";
import { isSetByType, typeLookUp, typeNamesOf } from "./instance-types.js";
import type { Node } from "./nodes.js";
import { overlay } from "./shapes.js";
import { sizeOf, type Evidence, type Size } from "./sizing.js";

type Machine = Pick<Node, "cluster" | "parts" | "fill" | "slots">;

export function sizeOfMachine(view: View, machine: Machine): Size {
  return sizeOf(evidenceOf(machine), typeLookUp(view, machine.cluster));
}

function evidenceOf({ parts, fill, slots }: Machine): Evidence {
  const [node, claim, machine] = ["Node", "NodeClaim", "Machine"].map((kind) =>
    parts.find((part) => part.kind === kind),
  );
  return {
    node: node && {
      shape: node.shape,
      reported: node.sized,
      starting: node.startingUntil !== undefined,
      published: node.published,
    },
    claim: claim && { shape: claim.shape, launched: claim.sized },
    template: machine?.shape,
    siblings: machine?.siblings,
    ...(fill?.admitted ? { admitted: slots?.shapes[0] } : { slots: slots?.shapes }),
  };
}

export function problemsOfSize({ certainty }: Size): Problem[] {
  const message = "it has reported no capacity yet, and may turn out larger than it counts for now";
  return certainty === "unknown" ? [{ reason: "SizeUnknown", message }] : [];
}

/** The ask with what its instance type adds to it. Every path sizes an ask like this before it decides. */
export function sizeAsk(view: View, cluster: ClusterId, ask: Ask): Ask {
  const asked = ask.asked ?? ask.shape;
  if (typeNamesOf(asked).length === 0 && hardwareOf(asked) === asked.capacity) return ask;
  const { shape, certainty } = sizeOf({ ask: asked }, typeLookUp(view, cluster));
  return merge(ask, { shape, asked, sizeUnknown: certainty === "unknown" || undefined });
}

/**
 * What a machine shows of others like it: its Node's report, and its claim's estimate for the rest. Undefined while it
 * is expected to report more, since a GPU node whose driver has yet to start would show that its type has no GPUs.
 */
export function shownBy({ parts, fill, slots, shape }: Node): Shape | undefined {
  const [node] = parts;
  if (node?.kind !== "Node" || !node.sized || node.abandoned) return undefined;
  const claim = parts.find(({ kind, sized }) => kind === "NodeClaim" && sized);
  const hardware = reportOf(node);
  const reported = hardware === node.shape.capacity ? node.shape : node.shape.withCapacity(hardware);
  const shown = claim ? overlay(reported, claim.shape) : reported;
  if (node.startingUntil === undefined && !slots) return shown;

  // Until its claim's launch is seen, or it is known which slot it came for, nothing may tell that devices are to come.
  const isKarpenters = node.unregistered === true || shape.labels.has(NODE_POOL);
  const isUnexplained = !claim && node.startingUntil !== undefined && (isKarpenters || (slots && !fill));
  const isAwaited =
    (isUnexplained && ![...hardware].some(([resource, amount]) => amount > 0n && isDevice(resource))) ||
    [...shape.capacity].some(([resource, amount]) => amount > 0n && shown.cost(resource) === 0n) ||
    [...shape.labels.keys()].some((key) => isSetByType(key) && !shown.labels.has(key));
  return isAwaited ? undefined : shown;
}

/** A shape that is at least as large as `earlier`. Room that was granted never shrinks before its machine reports. */
export function noSmallerThan(earlier: Shape, shape: Shape): Shape {
  return shape.withCapacity(largestOf([earlier.capacity, shape.capacity]));
}
