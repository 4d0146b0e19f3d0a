// Which rows and events of history a call is about and may see, and under which of a cluster's names.
import { findVisibleQuota, seesAll, type Sees } from "../fleet/quotas/visibility.js";
import type { Event } from "../history/events.js";
import type { Row } from "../history/rows.js";
import type { View } from "../model/records.js";
import { covers } from "../model/scope.js";
import { FLEET } from "../quota/counting/quota-ref.js";

export class HistoryFilter {
  readonly #fleetQuotas = new Map<string, boolean>();

  /** `cluster` is a name, "*" for the FleetQuotas, or empty for all. */
  constructor(
    private readonly view: View,
    private readonly sees: Sees,
    private readonly cluster: string,
  ) {}

  /** Each has only the name to show. */
  rows(rows: readonly Row[]): Row[] {
    return rows.flatMap((row) => {
      const name = row.names[0] === FLEET ? this.#ofFleet(row.key) : this.#nameAmong(row.names);
      return name === undefined ? [] : { ...row, names: [name] };
    });
  }

  event(event: Event): Event | undefined {
    const { kind, names, fleet, quota, episode } = event;
    if (kind === "bypass") return names.every((scope) => this.#isAbout(scope)) ? event : undefined;
    if (names[0] === FLEET) {
      if (this.#ofFleet(quota) === undefined) return undefined;
      return seesAll(this.sees) ? event : { ...event, actor: "" };
    }
    const name = this.cluster === FLEET && fleet ? names.find(this.sees) : this.#nameAmong(names);
    return name === undefined
      ? undefined
      : { ...event, names: [name], episode: episode && { ...episode, names: [name] } };
  }

  #isAbout(scope: string): boolean {
    return (
      this.sees(scope) && (this.cluster === "" || (this.cluster !== FLEET && covers(scope, this.cluster)))
    );
  }

  #nameAmong(names: readonly string[]): string | undefined {
    return names.find((name) => ["", name].includes(this.cluster) && this.sees(name));
  }

  #ofFleet(quota: string): string | undefined {
    if (!["", FLEET].includes(this.cluster)) return undefined;
    const isVisible =
      this.#fleetQuotas.get(quota) ??
      (seesAll(this.sees) || !!findVisibleQuota(this.view, FLEET, quota, this.sees));
    this.#fleetQuotas.set(quota, isVisible);
    return isVisible ? FLEET : undefined;
  }
}
