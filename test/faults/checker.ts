// Judges a history. It shares no code with the service, and knows only what clients can see.
import { endsKept, reservationsKept, verdictsKept } from "./checks/acknowledgements.js";
import { nodesAllCounted, nothingDecidedBlind } from "./checks/blindness.js";
import { workDone } from "./checks/completeness.js";
import { failuresExpected } from "./checks/failures.js";
import { feedsAgree, feedsFollowClusters, feedsInOrder } from "./checks/feeds.js";
import { overshootInAnswers, overshootInFeeds } from "./checks/overshoot.js";

const CHECKS = [
  overshootInAnswers,
  overshootInFeeds,
  reservationsKept,
  endsKept,
  verdictsKept,
  feedsInOrder,
  feedsAgree,
  feedsFollowClusters,
  nodesAllCounted,
  nothingDecidedBlind,
  failuresExpected,
  workDone,
];

/** Each violation has a `kind`, a `message` and mostly a `time`. */
export function violationsIn(events) {
  return CHECKS.flatMap((check) => [...check(events)]);
}
