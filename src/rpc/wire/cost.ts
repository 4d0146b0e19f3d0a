import type { CostSchema } from "../../gen/quorate/v1/node_pb.js";
import { HOURLY_COST } from "../../model/names.js";
import { formatQuantity } from "../../model/quantity.js";
import type { Cost } from "../../quota/prices/cost.js";
import type { Wire } from "./fields.js";

export function showCost(cost: Cost | undefined): Wire<typeof CostSchema> | undefined {
  return cost && { ...cost, hourly: formatQuantity(cost.hourly, HOURLY_COST) };
}
