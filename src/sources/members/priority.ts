// Which members are read first, after a start or a change of lease holder.
import { contacts } from "../../fleet/inventory/contacts.js";
import { entries } from "../../fleet/inventory/entries.js";
import type { LastHeard } from "../../ledger/last-heard.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import type { View } from "../../model/records.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";

const ASKED_WITHIN = 2 * MINUTE;
const READ_EVERY = SECOND;

export class Priority {
  #asked = new Set<ClusterId>();
  #readTime = 0;

  /** Every replica notes the calls that it gets in `lastHeard`, which is how the lease holder learns of them. */
  constructor(private readonly lastHeard: Pick<LastHeard, "read"> | undefined) {}

  async refresh(now: number): Promise<void> {
    if (!this.lastHeard || now < this.#readTime + READ_EVERY) return;
    this.#readTime = now;
    const heard = [...(await this.lastHeard.read()).values()].flat();
    this.#asked = new Set(
      heard.filter(({ time }) => time > now - ASKED_WITHIN).map(({ cluster }) => cluster),
    );
  }

  /** Lowest first: those that are being asked about, and last of each group, those that could not be reached. */
  rankOf(view: View, name: string): number {
    const isAsked = this.#asked.has(view.get(entries, [name])?.cluster ?? "");
    return (isAsked ? 0 : 2) + (view.get(contacts, [name])?.trouble ? 1 : 0);
  }
}
