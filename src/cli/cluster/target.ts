import { isDnsLabel } from "../../model/names.js";
import { quote } from "../../model/text.js";

/** The cluster that a command is aimed at. */
export interface Target {
  readonly namespace: string;
  readonly name: string;
  /** NAMESPACE/NAME */
  readonly fullName: string;
}

/** No namespace is assumed: a namesake in another one is a different cluster. */
export function parseTarget(text: string, given: string | undefined): Target {
  const [, namespace = given, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(text) ?? [];
  if (name === undefined) throw new Error(`${quote(text)} is not NAME or NAMESPACE/NAME`);
  if (namespace === undefined) throw new Error(`say which namespace ${quote(name)} is in, with -n`);
  if (given !== undefined && given !== namespace)
    throw new Error(`${quote(text)} is not in the namespace ${quote(given)} that -n gives`);
  return { namespace: legalNamespace(namespace), name, fullName: `${namespace}/${name}` };
}

export function legalNamespace(name: string): string {
  if (isDnsLabel(name)) return name;
  throw new Error(
    `${quote(name)} is not a legal namespace; use at most 63 lower-case letters, digits and "-"`,
  );
}
