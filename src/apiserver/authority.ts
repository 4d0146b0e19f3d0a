// The hub as the judge of tokens and permissions, so that access is plain RBAC.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Field, type JsonObject } from "../kube/fields.js";
import type { Authority, Principal, Right } from "../runtime/access.js";
import { SECOND } from "../model/limits.js";
import { messageOf, Refusal } from "../model/refusal.js";
import type { KubeClient } from "./client.js";
import { parseObject } from "./json.js";
import { hasStatus } from "./kube-error.js";

/** How long answers are cached. A "no" expires sooner, so that a fixed RBAC role takes effect quickly. */
const KEEP = { yes: 60 * SECOND, no: 10 * SECOND };
/** Callers who have no valid token must not be able to flood the hub through us. */
const MOST_REVIEWS = 256;

interface Reviewed<Answer> {
  readonly answer: Answer;
  readonly keep: number;
}

export class HubAuthority implements Authority {
  readonly #principals = new Answers<Principal | undefined>(10_000);
  readonly #rights = new Answers<boolean>(200_000);
  #reviews = 0;

  /** With an `audience`, only tokens that were made for it are taken. */
  constructor(
    private readonly client: KubeClient,
    private readonly audience?: string,
    private readonly keep = KEEP,
  ) {}

  identify(token: string): Promise<Principal | undefined> {
    return this.#principals.get(hash("sha256", token), async () => {
      const audiences = this.audience === undefined ? undefined : [this.audience];
      const status = await this.#review("authentication.k8s.io", "TokenReview", { token, audiences });
      const isForUs = this.audience === undefined || status.at("audiences").texts().includes(this.audience);
      if (status.at("authenticated").value !== true || !isForUs)
        return { answer: undefined, keep: this.keep.no };
      return {
        answer: this.#principalOf(status.at("user")),
        keep: Math.min(this.keep.yes, timeLeftOf(token)),
      };
    });
  }

  #principalOf(user: Field): Principal {
    const identity = user.at("username").text();
    const subject = {
      user: identity,
      uid: user.at("uid").value,
      groups: user.at("groups").value,
      extra: user.at("extra").value,
    };
    const who = hash("sha256", JSON.stringify(subject));
    const may = (right: Right) =>
      // Hashed, since a refused caller chooses the names in it.
      this.#rights.get(hash("sha256", who + JSON.stringify(right), "base64"), async () => {
        const asked =
          "path" in right
            ? { nonResourceAttributes: right }
            : { resourceAttributes: { ...right, group: "quorate.dev" } };
        const status = await this.#review("authorization.k8s.io", "SubjectAccessReview", {
          ...subject,
          ...asked,
        });
        const answer = status.at("allowed").value === true;
        return { answer, keep: answer ? this.keep.yes : this.keep.no };
      });
    return { identity, may };
  }

  async #review(group: string, kind: string, spec: JsonObject): Promise<Field> {
    const plural = `${kind.toLowerCase()}s`;
    try {
      if (++this.#reviews > MOST_REVIEWS)
        throw new Error(`${MOST_REVIEWS} reviews are under way, which is the limit`);
      return new Field(
        await this.client.create(`/apis/${group}/v1/${plural}`, { apiVersion: `${group}/v1`, kind, spec }),
      ).at("status");
    } catch (error) {
      const remedy = hasStatus(error, 403)
        ? `allow the service the verb "create" on "${plural}.${group}"`
        : "try again";
      throw new Refusal("HUB_UNAVAILABLE", `access cannot be checked: ${messageOf(error)}; ${remedy}`);
    } finally {
      this.#reviews--;
    }
  }
}

/** Callers that ask together share one review, and a failure is not kept. */
class Answers<Answer> {
  readonly #cache: LRUCache<string, Promise<Answer>>;

  constructor(max: number) {
    this.#cache = new LRUCache({ max, ttl: KEEP.yes });
  }

  get(key: string, review: () => Promise<Reviewed<Answer>>): Promise<Answer> {
    const known = this.#cache.get(key);
    if (known) return known;
    const start = performance.now();
    const asking: Promise<Answer> = review().then(
      ({ answer, keep }) => {
        this.#cache.set(key, asking, { ttl: Math.max(1, Math.floor(keep)), start });
        return answer;
      },
      (error: unknown) => {
        this.#cache.delete(key);
        throw error;
      },
    );
    this.#cache.set(key, asking);
    return asking;
  }
}

/** Reads a JWT's expiry without verifying it. That is safe, since it can only shorten the time in the cache. */
function timeLeftOf(token: string): number {
  const expiry = parseObject(Buffer.from(token.split(".")[1] ?? "", "base64url").toString())?.exp;
  return typeof expiry === "number" ? Math.max(SECOND, expiry * SECOND - Date.now()) : Infinity;
}
