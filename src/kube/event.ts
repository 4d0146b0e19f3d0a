// The core v1 Events that we write.
import { Field, type JsonObject } from "./fields.js";

export interface InvolvedObject {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
  /** `kubectl describe` shows only the Events that have the object's uid. */
  readonly uid: string;
}

/** One reason and message that occurred `count` times. */
export interface Occurrences {
  readonly reason: string;
  readonly message: string;
  readonly count: number;
  readonly firstTime: number;
  readonly lastTime: number;
}

/** The API server takes the Events of a cluster-scoped object in "default". */
export function eventsPath({ namespace }: InvolvedObject): string {
  return `/api/v1/namespaces/${namespace || "default"}/events`;
}

/** Every replica arrives at the same name, so a new lease holder goes on counting in the same Event. */
export function eventName({ uid }: InvolvedObject, reason: string): string {
  return `quorate.${uid}.${reason.toLowerCase()}`;
}

export function newEvent(object: InvolvedObject, occurrences: Occurrences): JsonObject {
  const { reason, message, count, firstTime, lastTime } = occurrences;
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { name: eventName(object, reason) },
    involvedObject: object,
    type: "Warning",
    source: { component: "quorate" },
    reportingComponent: "quorate",
    reason,
    message,
    count,
    firstTimestamp: timestampOf(firstTime),
    lastTimestamp: timestampOf(lastTime),
  };
}

/** A merge patch that adds to a stored Event, and is refused if that has changed since it was read. */
export function repeatPatch(stored: JsonObject, { message, count, lastTime }: Occurrences): JsonObject {
  const root = new Field(stored);
  return {
    metadata: { resourceVersion: root.at("metadata").at("resourceVersion").text() },
    message,
    count: root.at("count").wholeNumber() + count,
    lastTimestamp: timestampOf(lastTime),
  };
}

export function timestampOf(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}
