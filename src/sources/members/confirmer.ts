import type { Timings } from "../../apiserver/timings.js";
import type { Seen } from "../../fleet/inventory/confirming.js";
import { messageOf } from "../../model/refusal.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import type { FleetMirror } from "../fleet-mirror.js";
import type { Informers } from "../informers.js";

/** Confirms, in one commit, all the members that have no news but that time has passed. */
export class Confirmer {
  readonly members = new Map<ClusterId, Pick<Informers, "status" | "reportAgain">>();

  constructor(
    private readonly mirror: FleetMirror,
    private readonly timings: Timings,
    private readonly stretch: () => number,
    private readonly log: Log,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const errors = new LogOnce(this.log);
    while (await pause(this.timings.confirmation, signal)) {
      try {
        await this.#round();
        errors.reset();
      } catch (error) {
        errors.write({ cause: messageOf(error) }, "cannot record how current the members are");
      }
    }
  }

  async #round(): Promise<void> {
    const seen = new Map<ClusterId, Seen>();
    for (const [id, informers] of this.members) {
      const status = informers.status();
      if (status.state === "known") seen.set(id, status);
    }
    if (seen.size === 0) return;
    // One that is later than this would hold the others back. Even with no stretch, there is room for the hub's own
    // wait to be confirmed, since a member with Machines is no further than the hub.
    const { watch, confirmation } = this.timings;
    const notBefore = this.mirror.now() - watch - Math.max(this.stretch(), confirmation) - confirmation;
    for (const id of await this.mirror.confirmMembers(seen, notBefore)) this.members.get(id)?.reportAgain();
  }
}
