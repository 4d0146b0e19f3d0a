// A history in which little happened, or that was cut short, proves nothing.
import { SIGNS_OF_WORK } from "../progress.js";
import { finalPictures } from "./pictures.js";
import { quotasIn } from "./quotas.js";
import { violation } from "./violation.js";

export function* workDone(events) {
  for (const event of events) {
    if (event.type === "stalled")
      yield violation("no progress", event, `gave up waiting for ${event.awaited}`);
    if (event.type === "broke") yield violation("broken run", event, event.error);
  }

  const firstFault = events.findIndex(({ type }) => type === "fault");
  const underFaults = firstFault < 0 ? [] : events.slice(firstFault);
  for (const [name, isSign] of Object.entries(SIGNS_OF_WORK)) {
    if (!underFaults.some(isSign)) yield violation("no progress", undefined, `no ${name} came after a fault`);
  }
  for (const { name } of quotasIn(events)) {
    if (!underFaults.some(({ deniedBy }) => deniedBy?.includes(name)))
      yield violation("no progress", undefined, `${name} was never full after a fault`);
  }

  const readers = new Set(events.flatMap(({ reader }) => reader ?? []));
  const finished = finalPictures(events).length;
  if (finished === 0 || finished < readers.size) {
    yield violation("no progress", undefined, `${finished} of ${readers.size} readers got to the end`);
  }
}
