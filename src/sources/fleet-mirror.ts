import { confirmMembers, type Seen } from "../fleet/inventory/confirming.js";
import {
  clusterIdOf,
  contacts,
  noteContact,
  watchMembers,
  type ContactError,
} from "../fleet/inventory/contacts.js";
import { forgetHub, hubObjects, keyOf, observeHub } from "../fleet/hub-objects.js";
import type { HubKind, HubObject, HubReference } from "../fleet/observed.js";
import type { Writer } from "../ledger/ledger.js";
import type { State } from "../ledger/state.js";
import type { Command } from "../model/records.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { inCommits, Mirror } from "./mirror.js";
import { throttle } from "./throttle.js";

/** Like Mirror, but for the hub's fleet objects, and for which real cluster each member's name leads to. */
export class FleetMirror {
  constructor(
    private readonly ledger: Writer,
    private readonly actor: string,
  ) {}

  get state(): State {
    return this.ledger.state;
  }

  now(): number {
    return this.ledger.now();
  }

  /** The same mirror, with at most this many commands in the ledger's queue at a time. */
  throttled(most: number, signal: AbortSignal): FleetMirror {
    return new FleetMirror(throttle(this.ledger, most, signal), this.actor);
  }

  cluster(id: ClusterId, checkList?: () => Promise<void>): Mirror {
    return new Mirror(this.ledger, id, this.actor, checkList);
  }

  async put(objects: readonly HubObject[]): Promise<void> {
    for (const some of inCommits(objects)) await this.submit(observeHub(some));
  }

  async remove(references: readonly HubReference[]): Promise<void> {
    for (const some of inCommits(references)) await this.submit(forgetHub(some));
  }

  /** Takes `objects` as all that there are of these kinds, or all whose name starts with `prefix`. */
  async replace(kinds: readonly HubKind[], objects: readonly HubObject[], prefix = ""): Promise<void> {
    await this.put(objects);
    const present = new Set(objects.map((object) => keyOf(object).join("/")));
    const known = await this.submit((view) => kinds.flatMap((kind) => [...view.scan(hubObjects, [kind])]));
    await this.remove(
      known.filter((each) => each.name.startsWith(prefix) && !present.has(keyOf(each).join("/"))),
    );
  }

  /** Says which members have a source: all that can be reached, or just these. */
  watchMembers(which: "all" | ReadonlySet<string>): Promise<void> {
    return this.submit(watchMembers(which));
  }

  /** Says that a name leads to the cluster with this identity. Gives its id, unless the name is not listed. */
  reached(name: string, identity: string): Promise<ClusterId | undefined> {
    return this.submit((draft, now) =>
      noteContact(name, { identity })(draft, now) ? clusterIdOf(draft, identity) : undefined,
    );
  }

  /** Whether `reached` would change nothing and give this id, which takes no call to the store to find out. */
  hasReached(name: string, identity: string, id: ClusterId): boolean {
    const contact = this.state.get(contacts, [name]);
    return contact?.identity === identity && !contact.trouble && clusterIdOf(this.state, identity) === id;
  }

  /** Confirms members in one small commit. Gives those that it could not, which each need their own `confirm`. */
  confirmMembers(seen: ReadonlyMap<ClusterId, Seen>, notBefore: number): Promise<ClusterId[]> {
    return this.submit(confirmMembers(seen, notBefore));
  }

  async failedToReach(name: string, error: ContactError): Promise<void> {
    await this.submit(noteContact(name, { error }));
  }

  private async submit<Answer>(command: Command<Answer>): Promise<Answer> {
    return (await this.ledger.submit(command, this.actor)).answer;
  }
}
