import { fullName, UnknownVersionError, type ApiResource } from "./discovery.js";
import { hasStatus, KubeError } from "./kube-error.js";

export type Step = "discover" | "list" | "watch";

export interface ReadError {
  readonly message: string;
  /** Retrying will not help, as with a 403, so the cluster turns stale at once. */
  readonly blind: boolean;
}

/** What to tell the operator of an informer's failure. The same fault always gives the same words. */
export function describeTrouble(error: unknown, step: Step, resource: ApiResource): ReadError {
  const name = fullName(resource);
  if (!(error instanceof KubeError)) return { message: `cannot store ${name}; see the log`, blind: false };

  const message = `cannot ${step} ${name}: ${error.message}`;
  if (hasStatus(error, 403)) {
    const right =
      step === "discover" ? '"get" on the URLs "/apis/*" and "/readyz"' : `"${step}" on "${name}"`;
    return { message: `${message}; allow the verb ${right}`, blind: true };
  }
  if (hasStatus(error, 401)) return { message: `${message}; renew the credentials`, blind: false };
  return { message, blind: error instanceof UnknownVersionError };
}
