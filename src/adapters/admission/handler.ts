// The webhooks' HTTP. Any answer but 200 leaves the decision to the cluster's own failurePolicy.
import type { IncomingMessage, RequestListener } from "node:http";
import { CLUSTER_API } from "../../kube/cluster-api.js";
import { LIMITS } from "../../model/limits.js";
import { InFlight, type Seat } from "../../runtime/in-flight.js";
import { requireFewParts } from "../../runtime/json-text.js";
import { isLoopbackAuthority } from "../../runtime/loopback.js";
import { nextTurn } from "../../runtime/slices.js";
import { invalid, Refusal, type Reason } from "../../model/refusal.js";
import { printable, quote } from "../../model/text.js";
import { narrowClaim, validateClaim } from "./claims.js";
import type { Gate } from "./gate.js";
import { hasToken, parsePath, WEBHOOKS, type Target, type Webhook } from "./paths.js";
import { replyToProbe } from "./probe.js";
import { validateQuota } from "./quotas.js";
import { parseReview, reviewFor, type Reply, type Request } from "./review.js";
import { SCALED, validateScale } from "./scale.js";

interface Judge {
  readonly resources: readonly string[];
  judge(gate: Gate, cluster: string, request: Request): Promise<Reply>;
}

const JUDGES: Record<Webhook, Judge> = {
  capacityquotas: {
    resources: ["capacityquotas.autoscaling.x-k8s.io", "fleetquotas.quorate.dev"],
    judge: validateQuota,
  },
  "nodeclaims/narrow": { resources: ["nodeclaims.karpenter.sh"], judge: narrowClaim },
  nodeclaims: { resources: ["nodeclaims.karpenter.sh"], judge: validateClaim },
  scale: {
    resources: Array.from(SCALED.keys(), (plural) => `${plural}.${CLUSTER_API}`),
    judge: validateScale,
  },
};

/** Far more than any ordinary object, such as a NodeClaim of 600 types with its managed fields. */
const LARGE_BYTES = 256 * 1024;

/** Any other refusal is 503. */
const CODES: Partial<Record<Reason, number>> = { INVALID_FIELD: 400, LIMIT_EXCEEDED: 413 };

class HttpError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Without `keys` it checks no tokens, and serves only local hosts. Paths carry tokens, so none is logged. */
export function admissionHandler(gate: Gate, keys: readonly Buffer[]): RequestListener {
  // By cluster, and apart from the API's callers, so that neither those nor another cluster can lock one out.
  const reviews = new InFlight("reviews", LIMITS.callsInFlight);

  async function answer(incoming: IncomingMessage, target: Target | undefined): Promise<object> {
    if (!target)
      throw new HttpError(
        404,
        `there is no such webhook; they are ${WEBHOOKS.map((each) => `/admission/${each}`).join(", ")}`,
      );
    if (keys.length > 0 && !hasToken(target, keys)) {
      throw new HttpError(
        403,
        `the path lacks the token of the cluster ${quote(target.cluster)}; "quorate webhook-url" prints it`,
      );
    }
    if (keys.length === 0 && !isLoopbackAuthority(incoming.headers.host ?? ""))
      throw new HttpError(403, "without --webhook-key, only local hosts are served");
    if (incoming.method !== "POST") throw new HttpError(405, "POST an AdmissionReview");
    // A browser sends a cross-site text/plain POST with no CORS preflight, but not a JSON one.
    if (!incoming.headers["content-type"]?.startsWith("application/json"))
      throw new HttpError(415, "send application/json");

    const seat = reviews.seat(target.cluster);
    try {
      return await judge(parseReview(await jsonOf(incoming, seat)), target);
    } finally {
      seat.leave();
    }
  }

  async function judge(request: Request, target: Target): Promise<object> {
    const webhook = JUDGES[target.webhook];
    const resource = `${request.resource.resource}.${request.resource.group}`;
    if (!webhook.resources.includes(resource))
      throw invalid(
        "request.resource",
        `is ${quote(resource)}, and this webhook is for ${webhook.resources.join(", ")}`,
      );
    const ofProbe = replyToProbe(request, target);
    if (ofProbe) return reviewFor(request, ofProbe);
    gate.hearFrom(target.webhook, target.cluster);
    return reviewFor(request, await webhook.judge(gate, target.cluster, request));
  }

  function failureOf(error: unknown): HttpError {
    if (error instanceof HttpError) return error;
    if (error instanceof Refusal) return new HttpError(CODES[error.reason] ?? 503, error.message);
    gate.log.error({ err: error }, "an admission review failed");
    return new HttpError(500, "this is a bug in Quorate; its log has the details");
  }

  return (incoming, response) => {
    const target = parsePath(incoming.url?.split("?", 1)[0] ?? "");
    const answered = gate.meters?.review(target?.webhook ?? "none");
    const send = (code: number, body: object) => {
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
      answered?.(code);
    };
    answer(incoming, target).then(
      (review) => send(200, review),
      (error: unknown) => {
        const { code, message } = failureOf(error);
        // The API server shows a Status' message to whoever made the request.
        send(code, {
          apiVersion: "v1",
          kind: "Status",
          status: "Failure",
          code,
          message: printable(message),
        });
      },
    );
  };
}

async function jsonOf(incoming: IncomingMessage, seat: Seat): Promise<unknown> {
  const bytes = await bodyOf(incoming);
  seat.hold(bytes.length);
  const isLarge = bytes.length > LARGE_BYTES;
  if (isLarge) await seat.alone();
  await seat.turn();

  const text = bytes.toString();
  if (isLarge) requireFewParts(text);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw invalid("the body", "is not JSON");
  }
  if (isLarge) await nextTurn();
  return json;
}

async function bodyOf(incoming: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Read to its end even when it is too large, or the sender would get a broken pipe and no reason.
    for await (const chunk of incoming as AsyncIterable<Buffer>)
      if ((size += chunk.length) <= LIMITS.requestBytes) chunks.push(chunk);
  } catch {
    throw invalid("the body", "was cut short");
  }
  if (size <= LIMITS.requestBytes) return Buffer.concat(chunks);
  throw new HttpError(413, `the review has ${size} bytes, which is over the limit of ${LIMITS.requestBytes}`);
}
