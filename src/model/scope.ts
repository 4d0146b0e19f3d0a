// Cluster names, and the scopes that name one cluster, an inventory or all clusters.
import { isDnsLabel, isDnsSubdomain } from "./names.js";

/** The name of the cluster that the service itself watches. Members are "namespace/name". */
export const LOCAL = "local";

/** One cluster's name, "namespace/*" for an inventory, or "*" for all. */
export type Scope = string;

export function isClusterName(text: string): boolean {
  const inventory = inventoryOf(text);
  return text === LOCAL || (isDnsLabel(inventory) && isDnsSubdomain(text.slice(inventory.length + 1)));
}

export function isScope(text: string): boolean {
  return text === "*" || isClusterName(text) || (text.endsWith("/*") && isDnsLabel(text.slice(0, -2)));
}

/** Empty for the local cluster, which is in no inventory. */
export function inventoryOf(scope: Scope): string {
  return scope.slice(0, Math.max(0, scope.indexOf("/")));
}

/** The scope itself, and each wider one. */
export function scopesCovering(scope: Scope): Scope[] {
  const inventory = inventoryOf(scope);
  return [...new Set([scope, ...(inventory ? [`${inventory}/*`] : []), "*"])];
}

export function covers(outer: Scope, inner: Scope): boolean {
  return scopesCovering(inner).includes(outer);
}

/** Whether any of these scopes covers a cluster, under any of its names. */
export function isCovered(names: readonly string[], scopes: readonly Scope[]): boolean {
  return scopes.some((scope) => names.some((name) => covers(scope, name)));
}

export function overlap(a: Scope, b: Scope): boolean {
  return covers(a, b) || covers(b, a);
}
