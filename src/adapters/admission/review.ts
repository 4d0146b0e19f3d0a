// admission.k8s.io/v1, in and out.
import * as z from "zod";
import type { PatchStep } from "../../kube/karpenter/node-claim.js";
import { LIMITS } from "../../model/limits.js";
import { invalid } from "../../model/refusal.js";
import { printable, shorten } from "../../model/text.js";

const TYPE = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" } as const;

const JsonObject = z.record(z.string(), z.unknown());

const Review = z.object({
  apiVersion: z.literal(TYPE.apiVersion),
  kind: z.literal(TYPE.kind),
  request: z.object({
    uid: z.string().min(1),
    operation: z.enum(["CREATE", "UPDATE", "DELETE", "CONNECT"]),
    resource: z.object({ group: z.string().default(""), resource: z.string() }),
    subResource: z.string().default(""),
    namespace: z.string().default(""),
    name: z.string().default(""),
    userInfo: z.object({ username: z.string().default("") }).default({ username: "" }),
    dryRun: z.boolean().default(false),
    object: JsonObject.nullish(),
    oldObject: JsonObject.nullish(),
  }),
});

export type Request = z.infer<typeof Review>["request"];

export interface Reply {
  readonly refusal?: string;
  readonly warnings?: readonly string[];
  readonly patch?: readonly PatchStep[];
}

export function parseReview(json: unknown): Request {
  const review = Review.safeParse(json);
  if (review.success) return review.data.request;
  const [issue] = review.error.issues;
  throw invalid(
    z.core.toDotPath(issue?.path ?? []) || "the body",
    `${issue?.message ?? ""}; send an AdmissionReview of ${TYPE.apiVersion}`,
  );
}

export function objectOf({ object }: Request): NonNullable<Request["object"]> {
  if (object) return object;
  throw invalid("request.object", "is required");
}

export function authorOf({ userInfo }: Request): string {
  return shorten(userInfo.username, LIMITS.nameLength - 1) || "admission";
}

export function reviewFor({ uid }: Request, { refusal, warnings = [], patch = [] }: Reply): object {
  const text = (message: string) => printable(shorten(message, LIMITS.messageLength));
  const verdict =
    refusal === undefined
      ? { allowed: true }
      : { allowed: false, status: { code: 403, reason: "Forbidden", message: text(refusal) } };
  const change = patch.length > 0 && {
    patchType: "JSONPatch",
    patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
  };
  return {
    ...TYPE,
    response: {
      uid,
      ...verdict,
      ...change,
      ...(warnings.length > 0 && { warnings: warnings.slice(0, LIMITS.warnings).map(text) }),
    },
  };
}
