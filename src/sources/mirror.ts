import { randomUUID } from "node:crypto";
import { confirmMember } from "../fleet/inventory/confirming.js";
import type { Writer } from "../ledger/ledger.js";
import type { Problem, SourceError } from "../model/problem.js";
import type { Command } from "../model/records.js";
import { confirmCluster, recordSourceError, HUB, type ClusterId } from "../quota/clusters/clusters.js";
import { forget, namesKnown, observe } from "../quota/observe.js";
import type { Kind, Observed, Reference } from "../quota/observed.js";

/** Few enough that a commit delays other calls only briefly. */
const OBJECTS_IN_A_COMMIT = 200;

/**
 * Keeps the ledger's picture of one cluster equal to what a source sees. What is unchanged commits
 * nothing, so after a failure a source simply says it all again.
 */
export class Mirror {
  constructor(
    private readonly ledger: Writer,
    private readonly cluster: ClusterId,
    private readonly actor: string,
    /** Runs before a whole list is accepted, and throws if the list may be from the wrong cluster. */
    private readonly checkList?: () => Promise<void>,
  ) {}

  /** The ledger's clock, which is the one that confirmations go by. */
  now(): number {
    return this.ledger.now();
  }

  async put(objects: readonly Observed[]): Promise<void> {
    for (const some of inCommits(objects, weightOf))
      await this.submit(observe(this.cluster, some, randomUUID));
  }

  async remove(references: readonly Reference[]): Promise<void> {
    for (const some of inCommits(references)) await this.submit(forget(this.cluster, some));
  }

  /** Takes `objects` as all that there are of these kinds. Removals come last, so no moment shows false room. */
  async replace(kinds: readonly Kind[], objects: readonly Observed[]): Promise<void> {
    await this.checkList?.();
    await this.put(objects);
    const present = new Set(objects.map(({ kind, name }) => `${kind}/${name}`));
    const known = await this.submit((view) => kinds.flatMap((kind) => namesKnown(view, this.cluster, kind)));
    await this.remove(known.filter(({ kind, name }) => !present.has(`${kind}/${name}`)));
  }

  /** Says that everything up to `time` has been put or removed. `problems` replace the earlier ones. */
  async confirm(time: number, problems: readonly Problem[]): Promise<void> {
    const confirm = this.cluster === HUB ? confirmCluster : confirmMember;
    await this.submit(confirm(this.cluster, time, problems));
  }

  /** Says why the cluster is not being confirmed. */
  async reportError(error: SourceError): Promise<void> {
    await this.submit(recordSourceError(this.cluster, error));
  }

  private async submit<Answer>(command: Command<Answer>): Promise<Answer> {
    return (await this.ledger.submit(command, this.actor)).answer;
  }
}

/** Every policy judges a quota, which can take milliseconds. */
function weightOf({ kind }: Observed): number {
  return kind === "CapacityQuota" || kind === "FleetQuota" ? 8 : 1;
}

export function* inCommits<T>(
  items: readonly T[],
  weigh: (item: T) => number = () => 1,
): Iterable<readonly T[]> {
  let [start, weight] = [0, 0];
  for (const [at, item] of items.entries()) {
    weight += weigh(item);
    if (weight < OBJECTS_IN_A_COMMIT && at < items.length - 1) continue;
    yield items.slice(start, at + 1);
    [start, weight] = [at + 1, 0];
  }
}
