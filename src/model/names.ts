// Well-known label keys, and Kubernetes' rules for names and label values.
import { quote } from "./text.js";

export type Labels = ReadonlyMap<string, string>;

export const HOSTNAME = "kubernetes.io/hostname";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";
export const REGION = "topology.kubernetes.io/region";
export const ZONE = "topology.kubernetes.io/zone";
export const CAPACITY_TYPE = "karpenter.sh/capacity-type";
export const NODE_POOL = "karpenter.sh/nodepool";
/** Labels that a machine gets at launch, even if its NodeClaim has no requirement on them. */
export const SET_AT_LAUNCH = [
  INSTANCE_TYPE,
  REGION,
  ZONE,
  CAPACITY_TYPE,
  "kubernetes.io/arch",
  "kubernetes.io/os",
];
/** Deprecated labels, each with the one that took its place. A Node may have both, but a claim gets only the latter. */
export const SUCCESSORS: Labels = new Map([
  ["beta.kubernetes.io/instance-type", INSTANCE_TYPE],
  ["failure-domain.beta.kubernetes.io/region", REGION],
  ["failure-domain.beta.kubernetes.io/zone", ZONE],
  ["beta.kubernetes.io/arch", "kubernetes.io/arch"],
  ["beta.kubernetes.io/os", "kubernetes.io/os"],
]);
/** The resource that limits what nodes cost by the hour. It is worked out from prices, and no node has it. */
export const HOURLY_COST = "quorate.dev/hourly-cost";
/** The label or annotation by which a node names the reservation that it fills. */
export const RESERVATION = "quorate.dev/reservation";
/** The label that exempts an object from the webhooks. */
export const BYPASS = "quorate.dev/bypass";
/** The condition that we write on a quota. We ignore it when reading, so that it cannot feed back into a verdict. */
export const OWN_CONDITION = "quorate.dev/Valid";

const NAME = /^[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?$/;
const DNS_PART = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const DNS_PARTS = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const NAME_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && DNS_PART.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_PARTS.test(text);
}

/** What is wrong with a label key, resource name or validator name, if anything. */
export function checkQualifiedName(text: string): string | undefined {
  const slash = text.indexOf("/");
  if (NAME.test(text.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(text.slice(0, slash))))
    return undefined;
  return `${quote(text)} is not a legal name; use ${NAME_RULE}, after an optional prefix like "example.com/"`;
}

/** What is wrong with a label value, if anything. */
export function checkLabelValue(text: string): string | undefined {
  if (text === "" || NAME.test(text)) return undefined;
  return `${quote(text)} is not a legal label value; use ${NAME_RULE}`;
}
