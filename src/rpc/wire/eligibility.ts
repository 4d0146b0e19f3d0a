import type { Order, Query } from "../../fleet/eligibility/eligibility.js";
import { Expression } from "../../fleet/eligibility/expression.js";
import { COMPARISONS, type PropertyRequirement } from "../../fleet/eligibility/properties.js";
import { parseVersionRange, type VersionRange } from "../../fleet/eligibility/versions.js";
import type { ListEligibleClustersRequest, Order as WireOrder } from "../../gen/quorate/v1/inventory_pb.js";
import type { Requirement } from "../../gen/quorate/v1/selector_pb.js";
import { LIMITS, requireAtMost } from "../../model/limits.js";
import { parseQuantity } from "../../model/quantity.js";
import { invalid } from "../../model/refusal.js";
import { checkArity, OPERATORS } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { check, parseFilter, parseInventory, parseNamespace, parseText, required } from "./fields.js";
import { parseAsk } from "./reservations.js";

export function parseQuery(request: ListEligibleClustersRequest): Omit<Query, "limit"> {
  const { roomFor, requireQuota, includeUnhealthy, explain } = request;
  requireAtMost("order", request.order.length, LIMITS.orders, "orders");
  if (requireQuota && !roomFor) throw invalid("require_quota", "needs room_for, to say for which nodes");
  if (roomFor?.replaces.length)
    throw invalid("room_for.replaces", "belongs to one cluster; use CheckCapacity");
  const query: Omit<Query, "limit"> = {
    inventory: parseInventory(request.inventory),
    set: parseText("cluster_set", request.clusterSet),
    selector: parseFilter(request.selector),
    properties: request.properties.map((each, index) => parseProperty(`properties[${index}]`, each)),
    version: parseVersion(request.kubernetesVersion),
    expression: parseExpression(request.expression),
    roomFor: roomFor && parseAsk("room_for", roomFor),
    assignedNamespace: parseNamespace("assigned_namespace", request.assignedNamespace),
    requireQuota,
    includeUnhealthy,
    order: request.order.map((each, index) => parseOrder(`order[${index}]`, each, roomFor !== undefined)),
    current: new Set(request.current),
    explain,
  };
  requireAffordable(query);
  return query;
}

/** Each requirement is tried on every cluster, while other calls wait. */
function requireAffordable({ selector, properties, order }: Omit<Query, "limit">): void {
  const all = [
    ...selector,
    ...properties,
    ...order.flatMap((each) => (each.by === "matching" ? each.selector : [])),
  ];
  const field = "selector, properties and order together";
  requireAtMost(field, all.length, LIMITS.shapeEntries, "requirements");
  requireAtMost(field, all.flatMap(({ values }) => values).length, LIMITS.choices, "values");
}

/** Unlike a label's, a property's name and value may be any text. */
function parseProperty(field: string, { key, operator, values }: Requirement): PropertyRequirement {
  parseText(`${field}.key`, required(`${field}.key`, key));
  const ofLabels = OPERATORS.find((each) => each === operator);
  if (ofLabels) {
    check(field, checkArity(ofLabels, values));
    return { key, operator: ofLabels, values };
  }

  const comparisons = Object.keys(COMPARISONS) as (keyof typeof COMPARISONS)[];
  const comparison = comparisons.find((each) => each === operator);
  if (!comparison) {
    throw invalid(
      `${field}.operator`,
      `${quote(operator)} is not one of ${[...OPERATORS, ...comparisons].join(", ")}`,
    );
  }
  if (values.length !== 1) throw invalid(field, `${comparison} takes one value`);
  const bound = parseQuantity(values.join(""));
  if (typeof bound !== "bigint") throw invalid(`${field}.values`, bound.complaint);
  return { key, operator: comparison, values, bound };
}

function parseVersion(text: string): VersionRange | undefined {
  if (text === "") return undefined;
  const range = parseVersionRange(parseText("kubernetes_version", text));
  if (range) return range;
  throw invalid(
    "kubernetes_version",
    `${quote(text)} is not a range of versions; use one like ">=1.31 <1.35"`,
  );
}

function parseExpression(source: string): Expression | undefined {
  if (source === "") return undefined;
  requireAtMost("expression", Buffer.byteLength(source), LIMITS.expressionBytes, "bytes");
  const expression = Expression.compile(source);
  if (expression instanceof Expression) return expression;
  throw invalid("expression", expression.complaint);
}

function parseOrder(field: string, { by, descending }: WireOrder, asksForRoom: boolean): Order {
  if (by.case === "matching")
    return { by: "matching", selector: parseFilter(by.value, `${field}.matching`), descending };
  if (!by.case || !by.value) throw invalid(field, "needs one of property, room, cost and matching");
  if (by.case === "property") return { by: "property", name: by.value, descending };
  if (!asksForRoom) throw invalid(`${field}.${by.case}`, "needs room_for, to say for which nodes");
  return { by: by.case, descending };
}
