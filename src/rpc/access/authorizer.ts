import type { Authority, Principal, Right } from "../../runtime/access.js";
import { Refusal } from "../../model/refusal.js";
import { inventoryOf, type Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";

/** Access reviews per batch, so that one caller who lists every inventory does not use up the limit on them. */
const ASKED_TOGETHER = 16;

/** Which inventories a call's answer may show. */
export interface Visibility {
  /** False for an inventory that `lookAt` has not checked yet. Everyone sees the scope "*". */
  sees(scope: Scope): boolean;
  /** Asks the hub whether the caller may read these scopes, so that `sees` can answer. */
  lookAt(scopes: Iterable<Scope>): Promise<void>;
}

export const FULL_VISIBILITY: Visibility = { sees: () => true, lookAt: () => Promise.resolve() };

/** In the form that rules take. */
export function seesOf(visibility: Visibility): (scope: Scope) => boolean {
  return (scope) => visibility.sees(scope);
}

/** The caller of one call, and every answer about its rights that the call has relied on. */
export class Authorizer implements Visibility {
  readonly #answers = new Map<Right, boolean>();
  /** By the inventory's name. "" is the whole cluster: every inventory, and "local". */
  readonly #readable = new Map<string, boolean>();
  /** What has been hidden only because it had not been looked at. */
  readonly #missed = new Set<Scope>();

  private constructor(
    private principal: Principal,
    private readonly identify: () => Promise<Principal | undefined>,
  ) {}

  static async of(authority: Authority, authorization: string): Promise<Authorizer> {
    const [, token] = /^bearer +(\S+)$/i.exec(authorization.trim()) ?? [];
    if (token === undefined)
      throw new Refusal("TOKEN_MISSING", 'send a token of the hub, as "authorization: Bearer TOKEN"');
    const principal = await authority.identify(token);
    if (!principal)
      throw new Refusal(
        "TOKEN_INVALID",
        "the token has expired, or is not one that the hub accepts for this service",
      );
    return new Authorizer(principal, () => authority.identify(token));
  }

  get identity(): string {
    return this.principal.identity;
  }

  async may(right: Right): Promise<boolean> {
    const answer = await this.principal.may(right);
    this.#answers.set(right, answer);
    return answer;
  }

  async require(right: Right): Promise<void> {
    if (!(await this.may(right))) throw this.lacking(right);
  }

  lacking(right: Right): Refusal {
    return new Refusal(
      "FORBIDDEN",
      `${quote(this.identity)} needs ${inWords(right)}; bind a role that allows it`,
    );
  }

  sees(scope: Scope): boolean {
    if (scope === "*" || this.#readable.get("")) return true;
    const readable = this.#readable.get(inventoryOf(scope));
    if (readable === undefined) this.#missed.add(scope);
    return readable ?? false;
  }

  /** Whether an answer has left out something that its caller may see, such as an inventory that is new. */
  async hasMissedAny(): Promise<boolean> {
    if (this.#missed.size === 0) return false;
    const missed = [...this.#missed];
    this.#missed.clear();
    await this.lookAt(missed);
    return missed.some((scope) => this.sees(scope));
  }

  get seesAny(): boolean {
    return [...this.#readable.values()].includes(true);
  }

  async lookAt(scopes: Iterable<Scope>): Promise<void> {
    const look = async (inventory: string) =>
      this.#readable.set(inventory, await this.may(toRead(inventory)));
    if (!this.#readable.has("")) await look("");
    if (this.#readable.get("")) return;
    await eachOf(
      [...new Set(Array.from(scopes, inventoryOf))].filter((each) => !this.#readable.has(each)),
      look,
    );
  }

  /** For a stream, which may outlast its caller's token and rights. */
  async requireUnchanged(): Promise<void> {
    const principal = await this.identify();
    if (!principal)
      throw new Refusal(
        "TOKEN_EXPIRED",
        "the token has expired since this stream began; connect again with a new one",
      );
    this.principal = principal;
    await eachOf([...this.#answers], async ([right, answer]) => {
      if ((await principal.may(right)) === answer) return;
      throw new Refusal("ACCESS_CHANGED", "the caller's access has changed; start again, without a cursor");
    });
  }
}

export function toRead(namespace: string): Right {
  return { verb: "list", resource: "inventories", namespace };
}

function inWords(right: Right): string {
  if ("path" in right) return `"${right.verb}" on the URL ${right.path}`;
  const { verb, resource, name, namespace } = right;
  const where = namespace === "" ? "cluster-wide" : `in the namespace ${quote(namespace)}`;
  return `"${verb}" on ${resource}.quorate.dev${name ? ` ${quote(name)}` : ""} ${where}`;
}

async function eachOf<T>(items: readonly T[], step: (item: T) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += ASKED_TOGETHER)
    await Promise.all(items.slice(start, start + ASKED_TOGETHER).map(step));
}
