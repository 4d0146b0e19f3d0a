// Reads Nodes and Karpenter's NodeClaims into the fields that we keep.
import { HOURLY_COST, RESERVATION, SET_AT_LAUNCH, SUCCESSORS } from "../model/names.js";
import { parseQuantity, type Quantity } from "../model/quantity.js";
import type { Resources } from "../model/resources.js";
import { Shape, type ShapeFields } from "../model/shape.js";
import type { ClaimRequirement } from "../quota/nodeclaims/claim.js";
import type { ObservedPart, PartKind, Reference } from "../quota/observed.js";
import { Field, type JsonObject } from "./fields.js";
import { complaintsOf, metadataOf } from "./metadata.js";

export function projectNode(object: JsonObject): ObservedPart<"Node"> {
  const root = new Field(object);
  const metadata = root.at("metadata");
  const capacity = projectResources(root.at("status").at("capacity"));
  return withMetadata(root, {
    kind: "Node",
    providerId: root.at("spec").at("providerID").text(),
    refersTo: [
      ...metadata
        .at("ownerReferences")
        .items()
        .filter((owner) => owner.at("kind").text() === "NodeClaim")
        .map((owner) => ({ kind: "NodeClaim", name: owner.at("name").text() }) as const),
      ...machineNamedBy(metadata),
    ],
    createTime: Date.parse(metadata.at("creationTimestamp").text()) || undefined,
    shape: Shape.of({ labels: metadata.at("labels").textMap(), capacity }),
    // kwok creates a Node as Pending, with its pods' requests as its capacity. That is not the machine's real size.
    sized: capacity.size > 0 && root.at("status").at("phase").text() !== "Pending",
    ...(root.at("spec").at("taints").items().some(isUnregistered) && { unregistered: true }),
  });
}

/** Karpenter's Nodes register with this taint, and lose it once they have their claim's labels. */
function isUnregistered(taint: Field): boolean {
  return taint.at("key").text() === "karpenter.sh/unregistered";
}

export function projectNodeClaim(object: JsonObject): ObservedPart<"NodeClaim"> {
  const root = new Field(object);
  const status = root.at("status");
  const providerId = status.at("providerID").text();
  const nodeName = status.at("nodeName").text();
  const capacity = projectResources(status.at("capacity"));
  const sized = capacity.size > 0;
  return withMetadata(root, {
    kind: "NodeClaim",
    providerId,
    refersTo: [
      ...(nodeName ? [{ kind: "Node", name: nodeName } as const] : []),
      ...machineNamedBy(root.at("metadata")),
    ],
    shape: Shape.of({
      ...claimLabels(root, sized || providerId !== ""),
      capacity: sized ? capacity : projectResources(root.at("spec").at("resources").at("requests")),
    }),
    sized,
    ...(status.at("conditions").items().some(isDisruption) && { disrupted: true }),
  });
}

/** Karpenter's Cluster API provider writes NAMESPACE/NAME on a claim. On a Node, Cluster API writes the two apart. */
function machineNamedBy(metadata: Field): Reference<PartKind>[] {
  const [name, namespace] = ["machine", "cluster-namespace"].map((key) =>
    metadata.at("annotations").at(`cluster.x-k8s.io/${key}`).text(),
  );
  if (name?.includes("/")) return [{ kind: "Machine", name }];
  return name && namespace ? [{ kind: "Machine", name: `${namespace}/${name}` }] : [];
}

function isDisruption(condition: Field): boolean {
  return condition.at("type").text() === "DisruptionReason" && condition.at("status").text() === "True";
}

/** A claim's own labels, and what its requirements say of those that it does not have yet. */
function claimLabels(claim: Field, launched: boolean): Omit<ShapeFields, "capacity"> {
  const labels = claim.at("metadata").at("labels").textMap();
  // Karpenter names the node class in a label, and so tells us whose claim this is. One written by hand may lack it.
  const [group, kind, name] = ["group", "kind", "name"].map((key) =>
    claim.at("spec").at("nodeClassRef").at(key).text(),
  );
  if (group && kind && name) labels.set(`${group}/${kind.toLowerCase()}`, name);
  const undecided = new Map<string, string[]>(launched ? [] : SET_AT_LAUNCH.map((key) => [key, []]));
  const requirements = requirementsOf(claim);
  for (const key of new Set(requirements.map((requirement) => requirement.key))) {
    const onKey = (operator: string) => requirements.filter((r) => r.key === key && r.operator === operator);
    const [listed, ...alsoIn] = onKey("In");
    const choices = (listed?.values ?? [])
      .filter((value) => alsoIn.every(({ values }) => values.includes(value)))
      .filter((value) => !onKey("NotIn").some(({ values }) => values.includes(value)));
    const [only] = choices;
    if (onKey("DoesNotExist").length > 0) undecided.delete(key);
    else if (only !== undefined && choices.length === 1) labels.set(key, labels.get(key) ?? only);
    else if (choices.length > 0 || !launched) undecided.set(key, choices);
  }
  return { labels, undecided };
}

/** Deprecated keys such as `beta.kubernetes.io/arch` are replaced by their successors, as Karpenter does. */
export function requirementsOf(claim: Field): ClaimRequirement[] {
  const requirements = claim.at("spec").at("requirements").items();
  return requirements.map((field) => ({
    key: SUCCESSORS.get(field.at("key").text()) ?? field.at("key").text(),
    operator: field.at("operator").text(),
    values: field
      .at("values")
      .items()
      .map((value) => value.text()),
    minValues: field.at("minValues").wholeNumber(),
  }));
}

export function projectResources(field: Field): Resources {
  const resources = new Map<string, Quantity>();
  for (const [resource, each] of field.entries()) {
    const amount = projectAmount(each);
    // Cost is worked out from prices, so what an object says of it is ignored.
    if (amount !== undefined && resource !== HOURLY_COST) resources.set(resource, amount);
  }
  return resources;
}

export function projectAmount(field: Field): Quantity | undefined {
  const amount = parseQuantity(field.text().trim());
  if (typeof amount !== "bigint") field.complain(amount.complaint);
  else if (amount < 0n) field.complain("must not be negative");
  else return amount;
  return undefined;
}

function withMetadata<K extends PartKind>(
  root: Field,
  part: Pick<
    ObservedPart<K>,
    "kind" | "providerId" | "refersTo" | "shape" | "sized" | "unregistered" | "disrupted" | "createTime"
  >,
): ObservedPart<K> {
  const metadata = metadataOf(root);
  const name = metadata.at("name").text();
  return {
    name,
    uid: metadata.at("uid").text(),
    reservation: part.shape.label(RESERVATION) ?? metadata.at("annotations").at(RESERVATION).text(),
    terminating: metadata.at("deletionTimestamp").text() !== "",
    problems: complaintsOf(root, `${part.kind} ${name}`),
    ...part,
  };
}
