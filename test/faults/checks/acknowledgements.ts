// What a client has been told stays true, but for what a restore may lose.
import { isDeepStrictEqual } from "node:util";
import { finalPictures } from "./pictures.js";
import { about, quotasIn } from "./quotas.js";
import { survivorsOf } from "./restores.js";
import { violation } from "./violation.js";

const KEPT_GENERATIONS = 16;

export function* reservationsKept(events) {
  const answersById = new Map();
  const survivors = survivorsOf(events);
  for (const event of events) {
    for (const [id, answers] of event.type === "restored" ? answersById : []) {
      const saved = answers.filter(({ time }) => time < event.began);
      if (survivors.get(event).has(id)) answersById.set(id, saved);
      else answersById.delete(id);
    }
    if (event.type !== "reserved" && event.type !== "released") continue;
    const earlier = answersById.get(event.id) ?? [];
    const grant = earlier[0]?.reservation;
    if (grant && event.reservation && !isSameGrant(grant, event.reservation)) {
      yield violation("held twice", event, told(event.id, grant, event.reservation));
    }
    // Answers to calls that overlap can come in either order.
    const known = earlier.findLast(({ time }) => time < event.sent);
    if (known) yield* undone(known, event.reservation, event);
    if (event.reservation) answersById.set(event.id, [...earlier, event]);
  }

  const [final] = finalPictures(events);
  for (const [id, answers] of final ? answersById : []) {
    const [known, atEnd] = [answers.at(-1), final.objects.reservation.get(id)];
    if (atEnd && !isSameGrant(known.reservation, atEnd)) {
      yield violation("held twice", known, told(id, known.reservation, atEnd));
    }
    yield* undone(known, atEnd, known);
  }
}

/** A restore forgets a reservation that had ended before the backup, and must not open it again. */
export function* endsKept(events) {
  const ends = new Map();
  const settled = new Map();
  function* reopened(id, later, event) {
    const end = settled.get(id);
    if (end && isSameGrant(end, later) && later.state === "OPEN")
      yield violation("end undone", event, told(id, end, later));
  }

  for (const event of events) {
    const { type, id, reservation } = event;
    if (reservation) yield* reopened(id, reservation, event);
    if (reservation && reservation.state !== "OPEN" && !ends.has(id)) ends.set(id, event);
    if (type !== "restored") continue;
    for (const end of ends.values()) if (end.time < event.began) settled.set(end.id, end.reservation);
    ends.clear();
  }
  const [final] = finalPictures(events);
  for (const [id, reservation] of final?.objects.reservation ?? []) yield* reopened(id, reservation);
}

function isSameGrant(a, b) {
  return a.created === b.created && a.granted === b.granted;
}

function* undone({ id, reservation: known }, later, event) {
  const message = told(id, known, later);
  if (!later) yield violation("grant lost", event, message);
  else if (later.open > known.open || (known.state !== "OPEN" && later.state !== known.state)) {
    yield violation(known.state === "RELEASED" ? "release lost" : "slot reopened", event, message);
  }
}

function told(subject, earlier, later) {
  return `${subject} was ${JSON.stringify(earlier)}, and later ${JSON.stringify(later) ?? "missing"}`;
}

export function* verdictsKept(events) {
  for (const quota of quotasIn(events)) yield* verdictsOf(quota, about(quota, events));
}

function* verdictsOf({ name }, events) {
  const given = new Map();
  for (const event of events) {
    if (event.type === "judged") given.set(event.generation, event);
    for (const [generation, { time }] of event.type === "restored" ? given : [])
      if (time > event.began) given.delete(generation);
    if (event.type !== "read") continue;
    const newest = Math.max(...Object.keys(event.verdicts).map(Number));
    for (const [generation, { verdict }] of given) {
      const shown = event.verdicts[generation];
      if (generation <= newest - KEPT_GENERATIONS || isDeepStrictEqual(shown, verdict)) continue;
      yield violation(
        "verdict lost",
        event,
        told(`the verdict on generation ${generation} of ${name}`, verdict, shown),
      );
    }
  }
}
