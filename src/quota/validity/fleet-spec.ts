// What a FleetQuota's spec has beyond a CapacityQuota's: the clusters that it covers, and its shares.
import { fields, labelsCodec, listOf } from "../../model/codec.js";
import { checkLabelValue, isDnsLabel } from "../../model/names.js";
import { formatQuantity, sum } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { parseSelector, type Selector, type WrittenSelector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { parseAmounts, selectorCodec } from "./amounts.js";

const MOST_SHARES = 64;

/** A cluster is meant if one of its names meets all that is given. */
export interface ClusterChoice<S = Selector> {
  /** Empty for any. */
  readonly inventories: readonly string[];
  readonly clusterSet: string;
  readonly selector: S;
}

export interface WrittenShare {
  readonly name: string;
  readonly clusters: ClusterChoice<WrittenSelector>;
  readonly selector: WrittenSelector;
  readonly guaranteed: ReadonlyMap<string, string>;
}

export interface FleetSpec {
  readonly clusters: ClusterChoice<WrittenSelector>;
  readonly shares: readonly WrittenShare[];
  readonly requireCurrent: boolean;
}

const clustersCodec = fields<ClusterChoice<WrittenSelector>>({ selector: selectorCodec });

export const fleetSpecCodec = fields<FleetSpec>({
  clusters: clustersCodec,
  shares: listOf(
    fields<WrittenShare>({ clusters: clustersCodec, selector: selectorCodec, guaranteed: labelsCodec }),
  ),
});

export interface Share {
  readonly name: string;
  readonly clusters: ClusterChoice;
  readonly selector: Selector;
  readonly guaranteed: Resources;
}

export interface Fleet {
  readonly clusters: ClusterChoice;
  readonly shares: readonly Share[];
  readonly requireCurrent: boolean;
}

/** Adds what is wrong to `complaints`. */
export function parseFleetSpec(spec: FleetSpec, limits: Resources, complaints: string[]): Fleet {
  if (spec.shares.length > MOST_SHARES)
    complaints.push(`shares: ${spec.shares.length} shares are given, and the most is ${MOST_SHARES}`);
  const clusters = parseClusters(spec.clusters, "clusters", complaints);

  const shares = spec.shares.slice(0, MOST_SHARES).map((share, index, all): Share => {
    const { name } = share;
    const field = `shares[${index}]`;
    if (!isDnsLabel(name))
      complaints.push(
        `${field}.name: ${quote(name)} is not a legal name; use lower-case letters, digits and "-"`,
      );
    else if (all.findIndex((other) => other.name === name) < index)
      complaints.push(`${field}.name: ${quote(name)} is given twice`);

    const parsed = parseSelector(share.selector, `${field}.selector`);
    for (const complaint of parsed.complaints) complaints.push(complaint);
    const guaranteed = parseAmounts(share.guaranteed, `${field}.guaranteed.resources`, complaints);
    for (const resource of guaranteed.keys()) {
      if (!limits.has(resource))
        complaints.push(
          `${field}.guaranteed.resources.${resource}: is not limited; add it to limits.resources`,
        );
    }
    const own = parseClusters(share.clusters, `${field}.clusters`, complaints);
    return { name, clusters: own, selector: parsed.selector, guaranteed };
  });

  for (const [resource, limit] of limits) {
    const total = sum(shares.map(({ guaranteed }) => amountOf(guaranteed, resource)));
    if (total <= limit) continue;
    const [all, most] = [formatQuantity(total, resource), formatQuantity(limit, resource)];
    complaints.push(
      `shares: the guarantees of ${resource} add up to ${all}, which is more than the limit of ${most}`,
    );
  }
  return { clusters, shares, requireCurrent: spec.requireCurrent };
}

function parseClusters(
  written: ClusterChoice<WrittenSelector>,
  field: string,
  complaints: string[],
): ClusterChoice {
  for (const name of written.inventories.filter((each) => !isDnsLabel(each)))
    complaints.push(`${field}.inventories: ${quote(name)} is not the name of a namespace`);
  const badSet = checkLabelValue(written.clusterSet);
  if (badSet) complaints.push(`${field}.clusterSet: ${badSet}`);
  const { selector, complaints: ofSelector } = parseSelector(written.selector, `${field}.selector`);
  for (const complaint of ofSelector) complaints.push(complaint);
  return { ...written, selector };
}
