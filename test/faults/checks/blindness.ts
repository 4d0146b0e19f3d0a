// The service must know what the clusters have, or say that it does not.
import { finalPictures } from "./pictures.js";
import { violation } from "./violation.js";

/** The documented minute, and a second for the clocks of Redis and of this process to differ by. */
export const STALE_WITHIN_MS = 61_000;

export function* nothingDecidedBlind(events) {
  const answers = events.filter(({ type }) => type === "reserved");
  for (const { cluster, began, time } of events.filter(({ type }) => type === "dark")) {
    for (const answer of answers.filter((each) => each.cluster === cluster && each.time <= time)) {
      const age = Math.round((answer.reservation?.created ?? answer.sent) - began);
      if (age > STALE_WITHIN_MS)
        yield violation(
          "blind decision",
          answer,
          `${answer.id} was decided ${age} ms after the etcd of ${cluster} stopped`,
        );
    }
  }
}

export function* nodesAllCounted(events) {
  const removed = new Set(events.filter(({ type }) => type === "removing").map(({ node }) => node));
  const standing = events.filter(({ type, node }) => type === "added" && !removed.has(node));
  const [final] = finalPictures(events);
  for (const event of final ? standing : []) {
    if (!final.objects.node.has(event.node))
      yield violation("node missed", event, `${event.node} is there, and does not count at the end`);
  }
}
