// [/TOKEN]/admission/WEBHOOK[/NAMESPACE/NAME]
import { createHash, timingSafeEqual } from "node:crypto";
import { isClusterName, LOCAL } from "../../model/scope.js";

export const WEBHOOKS = ["capacityquotas", "nodeclaims/narrow", "nodeclaims", "scale"] as const;
export type Webhook = (typeof WEBHOOKS)[number];

/** A member takes two segments, so /nodeclaims/narrow/prod clearly means the member "narrow/prod". */
const PATH = new RegExp(
  `^(?:/(?<token>[^/]+))?/admission/(?<webhook>${WEBHOOKS.join("|")})(?:/(?<member>[^/]+/[^/]+))?$`,
);

export interface Target {
  readonly webhook: Webhook;
  readonly cluster: string;
  readonly token: string;
}

export function parsePath(path: string): Target | undefined {
  const { token = "", webhook, member = LOCAL } = PATH.exec(path)?.groups ?? {};
  return webhook && isClusterName(member)
    ? { webhook: webhook as Webhook, cluster: member, token }
    : undefined;
}

export function formatPath({ token, webhook, cluster }: Target): string {
  return ["", ...(token ? [token] : []), "admission", webhook, ...(cluster === LOCAL ? [] : [cluster])].join(
    "/",
  );
}

/** Not an HMAC, so that a Helm template can make it too. Half of the hash is left out, so it cannot be extended. */
export function tokenFor(key: Buffer, cluster: string): string {
  return createHash("sha256").update(key).update(`/${cluster}`).digest("hex").slice(0, 32);
}

export function hasToken({ token, cluster }: Target, keys: readonly Buffer[]): boolean {
  const given = Buffer.from(token);
  return keys
    .map((key) => Buffer.from(tokenFor(key, cluster)))
    .some((right) => right.length === given.length && timingSafeEqual(right, given));
}
