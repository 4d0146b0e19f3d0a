// Runs an admission decision: for real in an enforced cluster, and as a preview in shadow mode or a dry run.
import { entriesIn } from "../../fleet/inventory/entries.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Log } from "../../runtime/logging.js";
import type { Meters } from "../../runtime/meters.js";
import type { Command, View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { overlap, type Scope } from "../../model/scope.js";
import { ADMITTED, type Ruling } from "../../quota/decision/admission.js";
import { isBypassed, isEnforced, namesOf } from "../../quota/bypass/bypasses.js";
import { clusterNamed, clustersByName } from "../../quota/clusters/clusters.js";
import { isNews, recordDenial, type Denial } from "../../quota/decision/denials.js";
import { refusalsIn } from "../../quota/decision/refusals.js";
import { reservations } from "../../quota/reservations/reservations.js";
import type { Webhook } from "./paths.js";
import { authorOf, type Request } from "./review.js";
import { ShadowReservations } from "./shadow.js";

export interface Case<R> {
  readonly cluster: string;
  /** False if no quota can apply. The request is then admitted without waiting for a commit. */
  readonly mayBeLimited: (view: View, now: number) => boolean;
  readonly command: Command<R>;
  /** A later webhook rules on the same request. */
  readonly provisional?: boolean;
}

export class Gate {
  readonly #shadowed: ShadowReservations;

  constructor(
    readonly ledger: Ledger,
    private readonly enforced: readonly Scope[],
    readonly maxSurge: number,
    readonly log: Log,
    readonly meters?: Meters,
  ) {
    this.#shadowed = new ShadowReservations(ledger);
  }

  enforces(name: string): boolean {
    const { ledger } = this;
    return isEnforced(ledger.state, namesOf(ledger.state, name), this.enforced, ledger.now());
  }

  /** For a cluster's name, or for all of an inventory. */
  isBypassed(scope: Scope): boolean {
    const { ledger } = this;
    return isBypassed(ledger.state, namesOf(ledger.state, scope), ledger.now());
  }

  /** Notes the call for Explain, if the cluster is known. */
  hearFrom(webhook: Webhook, cluster: string): void {
    const { state, lastHeard } = this.ledger;
    for (const { id } of state.scan(clustersByName, [cluster]))
      lastHeard.record({
        cluster: id,
        kind: "webhook",
        name: webhook,
        enforcing: this.enforces(cluster),
      });
  }

  /** Whether any cluster of this inventory may be enforced, under this name or another. */
  mayEnforceIn(inventory: string): boolean {
    if (this.isBypassed(`${inventory}/*`)) return false;
    const listed = entriesIn(this.ledger.state, inventory);
    return (
      this.enforced.some((scope) => overlap(scope, `${inventory}/*`)) ||
      listed.some(({ name }) => this.enforces(name))
    );
  }

  /** Throws a Refusal when it cannot decide, but never in shadow mode. */
  async rule<R extends Ruling>(request: Request, matter: Case<R>): Promise<R | Ruling> {
    const { ledger } = this;
    if (!this.enforces(matter.cluster)) return this.#shadow(request, matter);
    await ledger.requireRecent();
    if (!matter.mayBeLimited(ledger.state, ledger.now())) {
      // It is still recorded, without waiting. Otherwise its machine could be taken for that of somebody's slot, or
      // be missed by a quota that is made before it is seen.
      if (!request.dryRun && !matter.provisional)
        ledger.submit(matter.command, authorOf(request)).catch(() => undefined);
      return ADMITTED;
    }
    const { answer } = request.dryRun
      ? ledger.preview(matter.command)
      : await ledger.submit(matter.command, authorOf(request));
    // A refusal ends the admission. What is let through is counted by the later webhook.
    if (answer.refusal !== undefined || !matter.provisional)
      this.#count(request, answer, ledger.state, false);
    return answer;
  }

  #shadow(request: Request, { cluster, mayBeLimited, command, provisional }: Case<Ruling>): Ruling {
    const { ledger } = this;
    try {
      if (!mayBeLimited(ledger.state, ledger.now())) return ADMITTED;
      const { id } = clusterNamed(ledger.state, cluster);
      const { answer, state } = ledger.preview(command, this.#shadowed.stateOf(id));
      const { refusal, denial, hold } = answer;
      if (denial && !request.dryRun) this.#note({ ...denial, dryRun: true });
      if (!provisional) this.#count(request, answer, state, true);
      const reservation = hold && !provisional && !request.dryRun && state.get(reservations, [id, hold]);
      if (reservation) this.#shadowed.add(reservation);
      return refusal === undefined ? ADMITTED : { warnings: [inShadow(refusal)] };
    } catch (error) {
      if (error instanceof Refusal) return ADMITTED;
      throw error;
    }
  }

  #count({ dryRun }: Request, { refusal, denial }: Ruling, view: View, shadow: boolean): void {
    this.meters?.decided("admission", refusal === undefined, dryRun || shadow);
    if (refusal !== undefined && denial && !dryRun) this.meters?.refused(refusalsIn(view, denial, shadow));
  }

  /** Records the denial in the background, so that shadow mode does not slow requests when Redis is down. */
  #note(denial: Denial): void {
    if (!isNews(this.ledger.state, denial)) return;
    this.ledger.submit((draft) => recordDenial(draft, denial), denial.autoscaler).catch(() => undefined);
  }
}

export function inShadow(refusal: string): string {
  return `Quorate would refuse this if it were enforcing: ${refusal}`;
}
