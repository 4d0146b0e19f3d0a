import type { SourceError } from "../model/problem.js";
import { fullName, UnknownVersionError, type ApiResource } from "./discovery.js";
import { hasStatus, KubeError } from "./kube-error.js";

export type Step = "discover" | "list" | "watch";

/** What to tell the operator of an informer's failure. The same fault always gives the same words. */
export function describeError(error: unknown, step: Step, resource: ApiResource): SourceError {
  const name = fullName(resource);
  if (!(error instanceof KubeError))
    return { message: `cannot store ${name}; see the log`, permanent: false };

  const where = resource.namespace ? ` in the namespace "${resource.namespace}"` : "";
  const message = `cannot ${step} ${name}${where}: ${error.message}`;
  if (hasStatus(error, 403)) {
    const right =
      step === "discover" ? '"get" on the URLs "/apis/*" and "/readyz"' : `"${step}" on "${name}"`;
    return { message: `${message}; allow the verb ${right}`, permanent: true };
  }
  if (hasStatus(error, 401)) return { message: `${message}; renew the credentials`, permanent: false };
  return { message, permanent: error instanceof UnknownVersionError };
}
