// Reads Karpenter's FailedScheduling Events, to learn which NodePool had no machine for a pod.
import { parseQuantity, type Quantity } from "../../model/quantity.js";
import type { Demand } from "../../quota/nodepools/demand.js";
import { Field, type JsonObject } from "../fields.js";

export const FAILED_SCHEDULING = {
  group: "",
  versions: ["v1"],
  plural: "events",
  fieldSelector: "reason=FailedScheduling,source=karpenter",
};

/** The pool's limits leave no type at all: "node limits have been exhausted for nodepool (NodePool=default)". */
const AT_LIMITS = /limits.* nodepool \(NodePool=([\w.-]+)\)/;
/** Matches when the limits leave only types that are too small for the pod. That message does not mention limits. */
const TOO_SMALL = /karpenter\.sh\/nodepool In \[([\w.-]+)\].*resources=\{(.*)\}/;
/** Bounds the cost of the patterns above, since anyone who may create Events can write a very long message. */
const LONGEST_CAUSE = 8192;

/** The message has a cause for each pool that Karpenter tried. */
export function demandsIn(event: JsonObject): Demand[] {
  const root = new Field(event);
  const time = Date.parse(root.at("lastTimestamp").text());
  const causes = Number.isNaN(time) ? [] : root.at("message").text().split("; ");
  return causes.flatMap((whole) => {
    const cause = whole.slice(0, LONGEST_CAUSE);
    const [, pool, requests = ""] = AT_LIMITS.exec(cause) ?? TOO_SMALL.exec(cause) ?? [];
    return pool === undefined ? [] : [{ pool, requests: requestsIn(requests), time }];
  });
}

function requestsIn(json: string): Map<string, Quantity> {
  const requests = new Map<string, Quantity>();
  for (const [, resource = "", text = ""] of json.matchAll(/"([\w./-]+)":"([\w.]+)"/g)) {
    const amount = parseQuantity(text);
    if (typeof amount === "bigint") requests.set(resource, amount);
  }
  return requests;
}
