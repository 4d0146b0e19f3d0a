// What a restore may lose, which is all that the other checks excuse:
//
// - whatever was answered after the backup began: grants, fills, releases and verdicts;
// - reservations that had ended by then, whose ids can therefore be used again;
// - every cursor.
//
// A reservation that was open throughout the backup must come back, and one that had ended must not.

/** For each `restored` event, the ids of the reservations that must come through it. */
export function survivorsOf(events) {
  const survivors = new Map();
  const ofType = (wanted) =>
    new Map(events.filter(({ type }) => type === wanted).map((each) => [each.id, each]));
  const [asked, left, adding] = ["asking", "leaving", "adding"].map(ofType);
  let answers = [];

  for (const event of events) {
    if (event.type === "reserved" && event.reservation) answers.push(event);
    if (event.type !== "restored") continue;

    const wasOpen = ({ id, time, reservation: { state, granted } }) =>
      time < event.began &&
      state === "OPEN" &&
      asked.get(id).time + asked.get(id).ttl > event.time &&
      !(left.get(id)?.time < event.saved) &&
      // An autoscaler adds one node at most.
      !(granted === 1 && adding.get(id)?.time < event.saved);
    answers = answers.filter(wasOpen);
    survivors.set(event, new Set(answers.map(({ id }) => id)));
  }
  return survivors;
}
