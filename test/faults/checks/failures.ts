// Which errors a fault can account for.
import { survivorsOf } from "./restores.js";
import { violation } from "./violation.js";

export function* failuresExpected(events) {
  const kills = events.filter(({ type }) => type === "killed");
  const unsettled = events.filter(({ type }) => type === "unsettled");
  const restores = [...survivorsOf(events)];
  const askTimes = new Map(events.filter(({ type }) => type === "asking").map(({ id, time }) => [id, time]));
  /** For each reader, a time that its cursor is known to be later than. */
  const reached = new Map();

  function isExpected({ code, reason, replica, reader, id, cursorTime, sent, time }) {
    if (code === "Unavailable") return true;
    if (code === "OutOfRange" && reader) {
      return unsettled.some((span) => span.began <= time && reached.get(reader) <= span.time);
    }
    const restoredSince = (then) =>
      restores.filter(([restore]) => then < restore.time && restore.time < time);
    if (code === "OutOfRange") return restoredSince(cursorTime).length > 0;
    if (reason === "RESERVATION_NOT_FOUND")
      return restoredSince(askTimes.get(id)).some(([, survivors]) => !survivors.has(id));
    if (reason) return false;
    // A connection that breaks in the middle of a call can show as almost any code.
    const wasKilled = (kill) => kill.replica === replica && sent <= kill.time && kill.time <= time;
    return code === "DeadlineExceeded" || kills.some(wasKilled);
  }

  for (const event of events) {
    const { type, reader, replica } = event;
    if (type === "fed") {
      const known = event.isStart ? 0 : reached.get(reader);
      reached.set(
        reader,
        event.changes.reduce((latest, { value }) => Math.max(latest, value.created ?? 0), known),
      );
    }
    if (type === "crashed") yield violation("crash", event, `replica ${replica} ended by itself`);
    if (type === "failed" && !isExpected(event)) {
      const { call, code, reason, message } = event;
      // Clients release only what they were granted.
      const kind = reason === "RESERVATION_NOT_FOUND" ? "grant lost" : "unexpected error";
      yield violation(kind, event, `${call} on replica ${replica} failed with ${code}: ${message}`);
    }
  }
}
