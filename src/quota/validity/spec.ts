// A quota's spec as it was written, and how it is parsed into a selector and limits.
import { fields, labelsCodec } from "../../model/codec.js";
import type { Problem } from "../../model/problem.js";
import type { Resources } from "../../model/resources.js";
import { formatSelector } from "../../model/selector-text.js";
import { parseSelector, type Selector, type WrittenSelector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { parseAmounts, selectorCodec } from "./amounts.js";
import { fleetSpecCodec, parseFleetSpec, type Fleet, type FleetSpec } from "./fleet-spec.js";

const MOST_LIMITS = 20;

/** A quota's spec as it was written. A malformed one is stored too, so that it can be shown. */
export interface QuotaSpec {
  readonly selector: WrittenSelector;
  readonly limits: ReadonlyMap<string, string>;
  /** Present exactly for a FleetQuota. */
  readonly fleet?: FleetSpec;
  /** Errors found while reading the object, such as a misspelt key. */
  readonly flaws: readonly string[];
  /** The paths of fields that a later version of the CRD has added. */
  readonly unknownFields?: readonly string[];
}

export const specCodec = fields<QuotaSpec>({
  selector: selectorCodec,
  limits: labelsCodec,
  fleet: fleetSpecCodec,
  unknownFields: "optional",
});

export interface ParsedSpec {
  readonly selector: Selector;
  readonly limits: Resources;
  readonly fleet?: Fleet;
  readonly complaints: readonly string[];
}

/** Specs never change, and one call may look at the same one many times. */
const parsed = new WeakMap<QuotaSpec, ParsedSpec>();

export function unknownFieldsIn({ unknownFields = [] }: QuotaSpec): Problem[] {
  return unknownFields.map((path) => ({
    reason: "UnknownField",
    message: `this release of Quorate does not know the field ${quote(path)}, and enforces the quota without it`,
  }));
}

/** The selector and limits may be used only if there are no errors. */
export function parseSpec(spec: QuotaSpec): ParsedSpec {
  const result = parsed.get(spec) ?? parse(spec);
  parsed.set(spec, result);
  return result;
}

function parse(spec: QuotaSpec): ParsedSpec {
  const { selector, complaints: ofSelector } = parseSelector(spec.selector, "selector");
  const complaints = [...spec.flaws, ...ofSelector];
  if (spec.limits.size > MOST_LIMITS) {
    complaints.push(`limits.resources: ${spec.limits.size} limits are given, and the most is ${MOST_LIMITS}`);
  }

  const limits = parseAmounts(spec.limits, "limits.resources", complaints);
  return {
    selector,
    limits,
    fleet: spec.fleet && parseFleetSpec(spec.fleet, limits, complaints),
    complaints,
  };
}

/** No less than it takes in an answer, in bytes. */
export function sizeOfSpec({ selector, limits, fleet }: QuotaSpec): number {
  let size = 0;
  const add = (texts: Iterable<string>) => {
    for (const text of texts) size += Buffer.byteLength(text) + 4;
  };
  const parts = [
    { selector, guaranteed: limits, name: "", clusters: fleet?.clusters },
    ...(fleet?.shares ?? []),
  ];
  for (const { name, clusters, guaranteed, selector: ofNodes } of parts) {
    size += 32;
    add([name, clusters?.clusterSet ?? ""]);
    for (const texts of [clusters?.inventories ?? [], guaranteed.keys(), guaranteed.values()]) add(texts);
    for (const { matchLabels, matchExpressions } of clusters ? [ofNodes, clusters.selector] : [ofNodes]) {
      for (const texts of [matchLabels.keys(), matchLabels.values()]) add(texts);
      for (const { key, operator, values } of matchExpressions) {
        add([key, operator]);
        add(values);
      }
    }
  }
  return size;
}

/** For a log. */
export function summaryOf({ limits, selector, fleet }: QuotaSpec): object {
  const choice = (clusters: FleetSpec["clusters"]) => ({
    ...clusters,
    selector: formatSelector(clusters.selector),
  });
  const ofFleet = fleet && {
    clusters: choice(fleet.clusters),
    shares: fleet.shares.map((share) => ({
      name: share.name,
      clusters: choice(share.clusters),
      selector: formatSelector(share.selector),
      guaranteed: Object.fromEntries(share.guaranteed),
    })),
    requireCurrent: fleet.requireCurrent,
  };
  return { limits: Object.fromEntries(limits), selector: formatSelector(selector), ...ofFleet };
}
