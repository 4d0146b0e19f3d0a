// The changes in a commit that people look back on.
import { groupBy } from "../model/grouping.js";
import { LIMITS } from "../model/limits.js";
import type { Edit, Refusals } from "../model/notes.js";
import type { Change, ChangesOf, View } from "../model/records.js";
import { quote, shorten } from "../model/text.js";
import { formatAge } from "../model/wording.js";
import { bypasses, type Bypass } from "../quota/bypass/bypasses.js";
import { enteredUnreserved } from "../quota/counting/arrivals.js";
import { nodes, shownName } from "../quota/counting/nodes.js";
import { FLEET, refOf } from "../quota/counting/quota-ref.js";
import { enforcedOf, quotas, sameGeneration, whyNotValid, type Quota } from "../quota/validity/quotas.js";
import { combine, type Generation } from "../quota/validity/verdicts.js";
import type { Meter } from "./meter.js";

const MOST_NAMES = 3;

export interface Event {
  readonly kind: "limit" | "validity" | "bypass" | "nodes" | "episode";
  readonly time: number;
  /** All the cluster's names. A bypass has its scope, and a change to a FleetQuota has "*". */
  readonly names: readonly string[];
  readonly quota: string;
  readonly fleet?: boolean;
  readonly actor: string;
  readonly message: string;
  /** The generation that an edit made, or 0 for a deletion. */
  readonly generation?: number;
  readonly episode?: Refusals;
}

type Said = Pick<Event, "kind" | "message" | "generation"> & { readonly actor?: string };

interface Commit {
  readonly time: number;
  readonly actor: string;
  readonly changesOf: ChangesOf;
}

/** `meter` has not seen the commit yet. `view` may be a little later than the commit. */
export function eventsIn({ time, actor, changesOf }: Commit, meter: Meter, view: View): Event[] {
  const ofQuotas = changesOf(quotas).flatMap((change) => {
    const { cluster, name } = (change.after ?? change.before) as Quota;
    // What a cluster's first list shows was done long before.
    if (!change.before && !meter.isKnown(cluster)) return [];
    const about = { time, names: meter.namesOf(cluster), quota: name, fleet: cluster === FLEET || undefined };
    return [...validityChanges(change), ...limitChanges(change)].map((said) => ({
      ...about,
      ...said,
      actor: said.actor ?? actor,
    }));
  });

  const ofBypasses = changesOf(bypasses).map(({ before, after }): Event => {
    const { scope, reason, endTime } = (after ?? before) as Bypass;
    const about = { kind: "bypass", names: [scope], quota: "" } as const;
    if (after)
      return {
        ...about,
        time,
        actor,
        message: `A bypass began, for ${formatAge(endTime - time)}: ${reason}`,
      };
    if (time < endTime) return { ...about, time, actor, message: "The bypass was ended early." };
    return { ...about, time: endTime, actor: "", message: "The bypass ran out." };
  });

  const arrivals = changesOf(nodes).flatMap(({ before, after }) =>
    after && meter.isKnown(after.cluster)
      ? enteredUnreserved(view, before, after).map((usage) => ({ node: after, usage }))
      : [],
  );
  const byQuota = groupBy(arrivals, ({ node, usage }) => `${node.cluster} ${usage.cluster} ${usage.quota}`);
  const ofNodes = Array.from(byQuota.values(), (all): Event => {
    const { node, usage } = all[0] as (typeof all)[number];
    const named = all.slice(0, MOST_NAMES).map((each) => shownName(each.node.parts));
    const more = all.length > MOST_NAMES ? ` and ${all.length - MOST_NAMES} more` : "";
    const message = `${named.join(", ")}${more} came without a reservation.`;
    return { kind: "nodes", time, names: meter.namesOf(node.cluster), ...refOf(usage), actor: "", message };
  });

  return [...ofQuotas, ...ofBypasses, ...ofNodes].map((event) => ({
    ...event,
    message: shorten(event.message, LIMITS.messageLength),
  }));
}

function validityChanges({ before, after }: Change<Quota>): Said[] {
  return (after?.generations.toReversed() ?? []).flatMap((generation): Said[] => {
    const earlier = before?.generations.find(({ number }) => number === generation.number);
    const validity = combine(generation.verdicts);
    // A new generation that is valid is enforced at once, and that has an event of its own.
    if (validity === (earlier ? combine(earlier.verdicts) : "valid")) return [];
    const said = validity === "valid" ? `generation ${generation.number} is valid` : whyNotValid(generation);
    const edit = earlier ? {} : { actor: generation.changedBy, generation: generation.number };
    return [{ kind: "validity", message: `G${said.slice(1)}.`, ...edit }];
  });
}

function limitChanges({ before, after }: Change<Quota>): Said[] {
  const [from, to] = [before && enforcedOf(before), after && enforcedOf(after)];
  if (sameGeneration(from, to)) return [];
  if (!after)
    return [
      { kind: "limit", message: `It was deleted, and had ${limitsOf(from)}.`, actor: "", generation: 0 },
    ];
  if (!to)
    return [{ kind: "limit", message: `No generation is enforced any more. It had ${limitsOf(from)}.` }];
  const change = from && limitsOf(from) !== limitsOf(to) ? `, in place of ${limitsOf(from)}` : "";
  const message = `Generation ${to.number} is enforced, with ${limitsOf(to)}${change}.`;
  return [{ kind: "limit", message, actor: to.changedBy, generation: to.number }];
}

function limitsOf(generation: Generation | undefined): string {
  return Array.from(generation?.spec.limits ?? [], (pair) => pair.join("=")).join(", ") || "no limits";
}

/** Puts the Kubernetes user in the place of the field manager, where admission saw one. `edits` are oldest first. */
export function withEditor(event: Event, edits: readonly Edit[]): Event {
  const edit = edits.findLast(
    ({ cluster, quota, generation }) =>
      generation === event.generation && quota === event.quota && event.names.includes(cluster),
  );
  return edit ? { ...event, actor: edit.user } : event;
}

export function eventOf(episode: Refusals): Event {
  const { names, quota, fleet, autoscaler, group, resource, shadow, count, startTime } = episode;
  const asker = `${autoscaler || "A caller"}${group && ` for ${quote(group)}`}`;
  const times = count === 1 ? "once" : `${count} times`;
  const message = `${asker} ${shadow ? "would have been" : "was"} refused ${times} by the limit on ${resource}.`;
  return { kind: "episode", time: startTime, names, quota, fleet, actor: autoscaler, message, episode };
}
