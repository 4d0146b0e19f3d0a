// The autoscaler never tells an expander what it did, but it writes each group's size in its status ConfigMap.
import { load } from "js-yaml";
import { Field } from "../../../kube/fields.js";
import { MINUTE, SECOND } from "../../../model/limits.js";

/** Even a CURRENT cluster can lag by a minute, so a node that registered this recently may still have a slot. */
const MAY_BE_UNSEEN = 70 * SECOND;
/** After a failed increase the cloud may have grown all the same, which shows once the provider's cache is refreshed. */
const FAILURE_SETTLES = 2 * MINUTE;

export interface Status {
  /** When the loop that wrote it began. */
  readonly time: number;
  readonly groups: ReadonlyMap<string, GroupStatus>;
}

interface GroupStatus {
  readonly target: number;
  readonly registered: number;
  readonly isBackedOff: boolean;
}

export function parseStatus(text: string): Status {
  const root = new Field(load(text));
  // Such as "2026-01-02 15:04:05.999999999 +0000 UTC".
  const time = Date.parse(
    root
      .at("time")
      .text()
      .replace(/^(\S+) (\S+) ([+-]\d\d)(\d\d).*/, "$1T$2$3:$4"),
  );
  if (Number.isNaN(time)) throw new Error('"status" has no time');
  const groups = root
    .at("nodeGroups")
    .items()
    .filter((group) => !group.at("health").at("cloudProviderTarget").missing)
    .map((group): [string, GroupStatus] => {
      const nodes = group.at("health").at("nodeCounts").at("registered");
      const status = {
        target: group.at("health").at("cloudProviderTarget").wholeNumber(),
        registered: nodes.at("total").wholeNumber() - nodes.at("beingDeleted").wholeNumber(),
        isBackedOff: group.at("scaleUp").at("status").text() === "Backoff",
      };
      return [group.at("name").text(), status];
    });
  return { time, groups: new Map(groups) };
}

export class StatusHistory {
  /** Oldest first. It reaches back to the last status that is at least MAY_BE_UNSEEN old. */
  readonly #statuses: Status[] = [];

  /** Returns false if this status was already added. */
  add(status: Status): boolean {
    if (status.time <= (this.#statuses.at(-1)?.time ?? -Infinity)) return false;
    this.#statuses.push(status);
    while ((this.#statuses[1]?.time ?? Infinity) <= status.time - MAY_BE_UNSEEN) this.#statuses.shift();
    return true;
  }

  /** The most machines that can still fill slots which were granted to these groups at `time`. */
  expected(groups: readonly string[], time: number): number {
    const [oldest, latest] = [this.#statuses[0], this.#statuses.at(-1)];
    if (!oldest || !latest || latest.time <= time) return Infinity;
    if (oldest.time > Math.max(time, latest.time - MAY_BE_UNSEEN)) return Infinity;
    const ofGroup = (id: string) => {
      const group = latest.groups.get(id);
      if (!group || (group.isBackedOff && latest.time < time + FAILURE_SETTLES)) return Infinity;
      const seen = Math.min(...this.#statuses.map((status) => status.groups.get(id)?.registered ?? 0));
      return Math.max(0, group.target - seen);
    };
    return groups.reduce((sum, id) => sum + ofGroup(id), 0);
  }
}
