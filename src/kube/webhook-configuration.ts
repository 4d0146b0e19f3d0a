// A webhook configuration that keeps its webhooks in an annotation, and waits for us to write them with the token.
import { Field, type JsonObject } from "./fields.js";

const GROUP = "admissionregistration.k8s.io";
/** The name of the cluster whose token it wants. */
const INJECT_TOKEN = "quorate.dev/inject-token";
/** The webhooks as JSON, with TOKEN in their paths. */
const TEMPLATE = "quorate.dev/webhooks";
/** A digest of what we last wrote. */
const INJECTED = "quorate.dev/injected";

export const WEBHOOK_CONFIGURATIONS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].map(
  (kind) => ({ kind, group: GROUP, versions: ["v1"], plural: `${kind.toLowerCase()}s` }),
);

export interface WebhookTemplate {
  readonly name: string;
  readonly uid: string;
  readonly text: string;
  /** Empty if we have not written it, or its webhooks have gone since. */
  readonly injected: string;
}

/** Undefined unless it wants this cluster's token. */
export function projectWebhookTemplate(object: JsonObject, cluster: string): WebhookTemplate | undefined {
  const root = new Field(object);
  const metadata = root.at("metadata");
  const annotations = metadata.at("annotations");
  if (annotations.at(INJECT_TOKEN).text() !== cluster) return undefined;
  return {
    name: metadata.at("name").text(),
    uid: metadata.at("uid").text(),
    text: annotations.at(TEMPLATE).text(),
    injected: root.at("webhooks").items().length > 0 ? annotations.at(INJECTED).text() : "",
  };
}

export function withToken({ text }: WebhookTemplate, token: string): string {
  return text.replaceAll("/TOKEN/admission/", `/${token}/admission/`);
}

/** For a server-side apply. With the uid, it cannot bring back a configuration that has been deleted. */
export function injection(
  kind: string,
  { name, uid }: WebhookTemplate,
  webhooks: unknown,
  digest: string,
): JsonObject {
  return {
    apiVersion: `${GROUP}/v1`,
    kind,
    metadata: { name, uid, annotations: { [INJECTED]: digest } },
    webhooks,
  };
}
