// Cursors are opaque, so a feed is judged against itself, against the other readers', and against what was written.
import { replay } from "./pictures.js";
import { violation } from "./violation.js";

/** Each change must fit what the reader had before it. */
export function* feedsInOrder(events) {
  const delivered = new Map();
  for (const { event, changes } of replay(events)) {
    const { reader, cursor, isStart } = event;
    if (isStart) delivered.set(reader, new Set());
    if (changes.length > 0 && delivered.get(reader).has(cursor)) {
      yield violation("feed repeat", event, `${reader} got ${cursor} again`);
    }
    delivered.get(reader).add(cursor);

    for (const { type, kind, name, value, before } of changes) {
      const change = `at ${cursor}, ${reader} got ${type} ${kind} ${name}`;
      if (type === "ADDED" && before) yield violation("feed repeat", event, `${change}, which it had`);
      if (type !== "ADDED" && !before) yield violation("feed gap", event, `${change}, which it did not have`);
      if (before && GOES_BACK[kind]?.(before, value)) {
        const values = `${JSON.stringify(before)} to ${JSON.stringify(value)}`;
        yield violation("feed out of order", event, `${change}, from ${values}`);
      }
    }
  }
}

const GOES_BACK = {
  reservation: (before, after) => after.open > before.open,
  quota: (before, after) =>
    after.latest.number < before.latest.number ||
    (after.enforced?.number ?? 0) < (before.enforced?.number ?? 0),
};

/** A history may fork where Redis lost its end, but a commit has one state and one commit before it. */
export function* feedsAgree(events) {
  const states = new Map();
  const steps = new Map();
  const lastCommits = new Map();
  const firstOf = (seen, cursor, view) => seen.get(cursor) ?? seen.set(cursor, view).get(cursor);

  for (const { event, picture, changes } of replay(events)) {
    const { reader, cursor, isStart } = event;
    const state = firstOf(states, cursor, { reader, digest: picture.digest });
    if (state.digest !== picture.digest) {
      yield violation(
        "feeds differ",
        event,
        `at ${cursor}, ${reader} and ${state.reader} have different states`,
      );
    }

    if (isStart) lastCommits.delete(reader);
    const previous = lastCommits.get(reader);
    if (isStart || changes.length === 0 || cursor === previous) continue;
    lastCommits.set(reader, cursor);
    const step = previous && firstOf(steps, cursor, { reader, previous });
    if (step && step.previous !== previous) {
      const message = `before ${cursor}, ${reader} got ${previous} and ${step.reader} got ${step.previous}`;
      yield violation("feeds differ", event, message);
    }
  }
}

/** A lease holder with old news would drop a node that is there, or bring back a node or a spec that is gone. */
export function* feedsFollowClusters(events) {
  const ofType = (wanted) => events.filter(({ type }) => type === wanted);
  const removals = new Map(ofType("removing").map(({ node, time }) => [node, time]));
  const limits = new Map(
    ofType("editing").map(({ quota, generation, limit }) => [`${quota}/${generation}`, limit]),
  );
  const deleted = new Map();

  for (const { event, changes } of replay(events)) {
    const { reader, cursor, time } = event;
    const stale = (what) => violation("old news", event, `at ${cursor}, ${reader} was told that ${what}`);
    if (event.isStart) deleted.set(reader, new Set());
    for (const { type, kind, name, value } of changes) {
      if (kind === "quota" && limits.get(`${name}/${value.latest.number}`) !== value.latest.limit) {
        yield stale(`generation ${value.latest.number} of ${name} has the limit ${value.latest.limit}`);
      }
      if (kind !== "node") continue;
      if (deleted.get(reader).has(name)) yield stale(`${name} is back`);
      if (type !== "DELETED") continue;
      deleted.get(reader).add(name);
      if (time < (removals.get(name) ?? Infinity)) yield stale(`${name} is gone, while it was there`);
    }
  }
}
