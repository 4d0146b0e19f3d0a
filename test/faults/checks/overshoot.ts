import { replay } from "./pictures.js";
import { about, covers, quotasIn } from "./quotas.js";
import { survivorsOf } from "./restores.js";
import { violation } from "./violation.js";

/**
 * Goes by the clients' answers alone. Of the grants that are surely held at one moment, the last to commit
 * was decided with all the others counted, and after all of them had been asked for.
 */
export function* overshootInAnswers(events) {
  for (const quota of quotasIn(events)) yield* overshootOf(quota, about(quota, events));
}

function* overshootOf(quota, events) {
  const asked = new Map();
  const held = new Map();
  const limits = new Map();
  /** The limits that may be or have been enforced, each `until` a later one surely was. */
  const accepted = [];
  const survivors = survivorsOf(events);

  for (const event of events) {
    const { type, id, generation, time } = event;
    if (type === "asking") asked.set(id, event);
    if (type === "leaving") held.delete(id);
    if (type === "editing") limits.set(generation, event.limit);
    if (type === "judging" && event.validity === "VALID") {
      accepted.push({ generation, limit: limits.get(generation), until: Infinity });
    }
    if (type === "judged" && event.verdict.validity === "VALID") {
      for (const each of accepted) if (each.generation < generation) each.until = Math.min(each.until, time);
    }
    if (type === "added" && held.has(id)) held.get(id).nodeTime = time;
    if (type === "restored") {
      for (const each of accepted) if (each.until > event.began) each.until = Infinity;
      // Of a grant that may be lost, the node still counts, since the new ledger must read every cluster first.
      for (const grant of held.values())
        if (!survivors.get(event).has(grant.id)) grant.count = grant.nodeTime < event.lost ? 1 : 0;
    }
    if (type !== "reserved" || !event.isFirstGrant || !covers(quota, event.cluster)) continue;

    held.set(id, { ...asked.get(id), count: event.reservation.granted });
    for (const grant of held.values()) if (grant.time + grant.ttl <= time) held.delete(grant.id);
    const grants = [...held.values()];
    const total = grants.reduce((sum, { count }) => sum + count, 0);
    const since = Math.max(...grants.map((grant) => grant.time));
    const limit = Math.max(0, ...accepted.filter(({ until }) => until >= since).map((each) => each.limit));
    if (total > limit) {
      const holders = [...held.keys()].join(", ");
      yield violation(
        "overshoot in answers",
        event,
        `${holders} hold ${total}, and ${quota.name} allows ${limit}`,
      );
    }
  }
}

/** Counts nodes and slots itself, and only then looks at the usage that the service reports. */
export function* overshootInFeeds(events) {
  const quotas = quotasIn(events);
  for (const step of replay(events)) for (const quota of quotas) yield* overshootAt(step, quota);
}

function* overshootAt({ event, picture, changes }, quota) {
  const limit = picture.objects.quota.get(quota.name)?.enforced?.limit ?? 0;
  const { used, reserved } = picture.count(quota);
  const count = `at ${event.cursor}, ${event.reader} counts ${used} nodes and ${reserved} slots under ${quota.name}`;

  const isGrant = ({ kind, type, value }) =>
    kind === "reservation" && type === "ADDED" && covers(quota, value.cluster);
  const grant = !event.isStart && changes.find(isGrant);
  if (grant && used + reserved > limit) {
    yield violation("overshoot in feed", event, `${count}, with ${grant.name}, and the limit is ${limit}`);
  }
  const usage = picture.objects.usage.get(quota.name);
  if (usage && (usage.used !== used || usage.reserved !== reserved)) {
    yield violation("wrong usage", event, `${count}, and the usage is ${JSON.stringify(usage)}`);
  }
}
