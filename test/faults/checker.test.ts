import assert from "node:assert/strict";
import { violationsIn } from "./checker.js";
import { END_MARK } from "./history.js";

const reservation = (state, granted, open, created) => ({ state, granted, open, created });
const FIRST = { open: reservation("OPEN", 2, 2, 10), released: reservation("RELEASED", 2, 0, 10) };
const SECOND = { open: reservation("OPEN", 1, 1, 20), filled: reservation("FILLED", 1, 0, 20) };
const VERDICT = { validity: "VALID", given: 3 };
const GENERATION = { number: 1, limit: 2, validity: "VALID" };

/** "first" is in the hub, and "second" and its node in a member. Only a count over both finds the quota full. */
const PLACES = { first: "local", second: "eu/a", third: "eu/a", n: "eu/a" };

const change = (type, kind, name, value) => ({
  type,
  kind,
  name,
  value: { cluster: PLACES[name], ...value },
});
const usage = (used, reserved, type = "MODIFIED") => change(type, "usage", "fleet", { used, reserved });
const quota = (type, generation) =>
  change(type, "quota", "fleet", { latest: generation, enforced: generation });

/**
 * A sound history under a FleetQuota of 2 nodes, as events by label. "first" takes all the room and gives it back,
 * "second" is denied and then gets a node, and the readers "x" and "y" see it all.
 */
function aStory() {
  const fed = (cursor, ...changes) =>
    Object.fromEntries(
      ["x", "y"].map((reader) => [
        `${reader}${cursor}`,
        {
          type: "fed",
          reader,
          cursor: `c${cursor}`,
          isStart: cursor === 0,
          changes: structuredClone(changes),
        },
      ]),
    );
  return {
    edit: { type: "editing", quota: "fleet", cluster: "*", generation: 1, limit: 2 },
    judging: { type: "judging", quota: "fleet", generation: 1, validity: "VALID" },
    ...fed(0, quota("ADDED", GENERATION), usage(0, 0, "ADDED")),
    fault: { type: "fault", kind: "pause replica" },
    judged: { type: "judged", quota: "fleet", generation: 1, verdict: VERDICT },
    askFirst: { type: "asking", id: "first", ttl: 1000 },
    grantFirst: { type: "reserved", id: "first", reservation: FIRST.open, isFirstGrant: true },
    ...fed(1, change("ADDED", "reservation", "first", FIRST.open), usage(0, 2)),
    repeatFirst: { type: "reserved", id: "first", reservation: FIRST.open },
    askSecond: { type: "asking", id: "second", ttl: 1000 },
    denySecond: { type: "reserved", id: "second", deniedBy: ["fleet"] },
    leaveFirst: { type: "leaving", id: "first" },
    releaseFirst: { type: "released", id: "first", reservation: FIRST.released },
    ...fed(2, change("MODIFIED", "reservation", "first", FIRST.released), usage(0, 0)),
    lateRetry: { type: "reserved", id: "first", reservation: FIRST.released },
    grantSecond: { type: "reserved", id: "second", reservation: SECOND.open, isFirstGrant: true },
    ...fed(3, change("ADDED", "reservation", "second", SECOND.open), usage(0, 1)),
    ...fed(
      4,
      change("MODIFIED", "reservation", "second", SECOND.filled),
      change("ADDED", "node", "n"),
      usage(1, 0),
    ),
    fillSecond: { type: "reserved", id: "second", reservation: SECOND.filled, isFirstFill: true },
    addNode: { type: "added", id: "second", node: "n" },
    removeNode: { type: "removing", node: "n" },
    ...fed(5, change("DELETED", "node", "n"), usage(0, 0)),
    ...fed(6, change("ADDED", "validator", "other")),
    ...fed(7, change("DELETED", "validator", "other")),
    read: { type: "read", quota: "fleet", verdicts: { 1: VERDICT } },
    ...fed(8, change("ADDED", "validator", END_MARK)),
  };
}

/** `doctor` gives what takes the place of some labels' events: another event, several, or none. */
function kindsFound(doctor) {
  const story = aStory();
  const events = Object.values({ ...story, ...doctor(story) }).flat();
  const timed = events.map((event, time) => ({
    time,
    sent: time - 0.5,
    cluster: PLACES[event.id],
    ...event,
  }));
  return [...new Set(violationsIn(timed).map(({ kind }) => kind))];
}

const failure = (code, more) => ({ type: "failed", call: "Reserve", replica: "a", code, ...more });
const outOfRange = failure("OutOfRange", { call: "Watch", reader: "x", reason: "CURSOR_OUT_OF_RANGE" });
const dark = (cluster, ago) => ({ type: "dark", cluster, began: -ago });
const notFound = (id) => failure("NotFound", { reason: "RESERVATION_NOT_FOUND", id });
const plus = (event, ...changes) => ({ ...event, changes: [...event.changes, ...changes] });

/** A restore that is over now. The times are places in the story: "first" is granted at 7, and left at 13. */
const restored = (began, saved = began) => ({ type: "restored", began, saved, lost: saved });
const NEW_FIRST = { ...FIRST.open, created: 15 };

const VIOLATIONS = [
  [
    "grant lost",
    "a restore that forgets a reservation which was open throughout the backup",
    (s) => ({ repeatFirst: [restored(9), { ...s.repeatFirst, reservation: undefined }] }),
  ],
  [
    "grant lost",
    "a release of such a reservation that finds nothing",
    (s) => ({ repeatFirst: [restored(9), s.repeatFirst], read: [s.read, notFound("first")] }),
  ],
  [
    "grant lost",
    "a grant from after a restore that is not found",
    (s) => ({ repeatFirst: [restored(1), s.repeatFirst], read: [s.read, notFound("second")] }),
  ],
  [
    "overshoot in answers",
    "a grant of the room that a restored reservation holds",
    (s) => ({ repeatFirst: [restored(9), s.repeatFirst], leaveFirst: [] }),
  ],
  [
    "overshoot in answers",
    "a grant of the room that a lost reservation's node takes",
    (s) => ({
      removeNode: [
        { ...restored(1), lost: 99 },
        { ...s.askFirst, id: "third" },
        { ...s.grantFirst, id: "third" },
        restored(1),
        s.removeNode,
      ],
      read: [],
    }),
  ],
  [
    "end undone",
    "a restore that opens what was released before the backup",
    (s) => ({ lateRetry: [restored(16), s.repeatFirst] }),
  ],
  [
    "verdict lost",
    "a restore that forgets a verdict from before the backup",
    (s) => ({ read: [restored(6), { ...s.read, verdicts: { 1: { validity: "PENDING", given: 9 } } }] }),
  ],
  [
    "unexpected error",
    "OUT_OF_RANGE for a cursor from after a restore",
    (s) => ({ read: [restored(6), s.read, { ...outOfRange, reader: undefined, cursorTime: 99 }] }),
  ],
  ["overshoot in answers", "a grant while another holds the room", () => ({ leaveFirst: [] })],
  [
    "overshoot in answers",
    "a grant under a limit that was lowered before",
    (s) => ({
      judged: [
        s.judged,
        { ...s.edit, generation: 2, limit: 1 },
        { ...s.judging, generation: 2 },
        { ...s.judged, generation: 2 },
      ],
      read: [],
    }),
  ],
  [
    "overshoot in answers",
    "a grant under a limit that was rejected",
    (s) => ({
      leaveFirst: [
        { ...s.edit, generation: 2, limit: 9 },
        { ...s.judging, generation: 2, validity: "INVALID" },
      ],
    }),
  ],
  [
    "overshoot in feed",
    "a grant that comes before the release that made room",
    (s) =>
      Object.fromEntries(
        ["x", "y"].flatMap((reader) => [
          [`${reader}2`, { ...s[`${reader}2`], changes: [s.x3.changes[0], usage(0, 3)] }],
          [`${reader}3`, { ...s[`${reader}3`], changes: [s.x2.changes[0], usage(0, 1)] }],
        ]),
      ),
  ],
  [
    "wrong usage",
    "usage that is no recount",
    (s) => ({ x3: plus(s.x3, usage(0, 0)), y3: plus(s.y3, usage(0, 0)) }),
  ],
  [
    "grant lost",
    "a denial of what was granted",
    (s) => ({ repeatFirst: { ...s.repeatFirst, reservation: undefined } }),
  ],
  [
    "grant lost",
    "a grant that is missing at the end",
    (s) => ({ read: [s.read, { ...s.askFirst, id: "third" }, { ...s.grantSecond, id: "third" }] }),
  ],
  [
    "grant lost",
    "a release that finds nothing",
    (s) => ({ read: [s.read, failure("NotFound", { reason: "RESERVATION_NOT_FOUND" })] }),
  ],
  ["release lost", "an open answer after a release", (s) => ({ lateRetry: s.repeatFirst })],
  [
    "slot reopened",
    "an open answer after a fill",
    (s) => ({ fillSecond: [s.fillSecond, { ...s.grantSecond, isFirstGrant: false }] }),
  ],
  [
    "held twice",
    "a retry that gets a new grant",
    (s) => ({ repeatFirst: { ...s.repeatFirst, reservation: { ...FIRST.open, created: 11 } } }),
  ],
  [
    "verdict lost",
    "a verdict that is awaited again",
    (s) => ({ read: { ...s.read, verdicts: { 1: { validity: "PENDING", given: 2 } } } }),
  ],
  ["feed gap", "a change to what never came", () => ({ x6: [], y6: [] })],
  ["feeds differ", "a gap that leaves no trace in the state", () => ({ x6: [], x7: [] })],
  [
    "feeds differ",
    "two states at one cursor",
    (s) => ({ x8: plus(s.x8, change("ADDED", "validator", "more")) }),
  ],
  ["feed repeat", "a commit that comes twice", (s) => ({ x2: [s.x2, s.x2], y2: [s.y2, s.y2] })],
  [
    "feed out of order",
    "a reservation that goes back",
    (s) => {
      const back = [change("MODIFIED", "reservation", "first", FIRST.open), s.x2.changes[0]];
      return { x6: plus(s.x6, ...back), y6: plus(s.y6, ...back) };
    },
  ],
  ["old news", "a node that is dropped while it is there", () => ({ addNode: [], removeNode: [] })],
  ["node missed", "a node that never counts", (s) => ({ addNode: [s.addNode, { ...s.addNode, node: "m" }] })],
  [
    "blind decision",
    "a denial, over a minute after the cluster's etcd stopped",
    (s) => ({ denySecond: [s.denySecond, dark("eu/a", 62_000)] }),
  ],
  [
    "blind decision",
    "a grant, as long after",
    (s) => ({ grantFirst: [s.grantFirst, dark("local", 62_000)] }),
  ],
  [
    "old news",
    "a spec that comes back as a new generation",
    (s) => {
      const again = quota("MODIFIED", { ...GENERATION, number: 2 });
      return { x6: plus(s.x6, again), y6: plus(s.y6, again) };
    },
  ],
  ["unexpected error", "a conflict", (s) => ({ read: [s.read, failure("Aborted", { reason: "CONFLICT" })] })],
  ["unexpected error", "a broken call to a live replica", (s) => ({ read: [s.read, failure("Internal")] })],
  ["unexpected error", "OUT_OF_RANGE with no history lost", (s) => ({ read: [s.read, outOfRange] })],
  [
    "unexpected error",
    "OUT_OF_RANGE for a cursor from after the loss",
    (s) => ({ fault: [s.fault, { type: "unsettled", began: 0 }], read: [s.read, outOfRange] }),
  ],
  ["crash", "a replica that ends by itself", (s) => ({ read: [s.read, { type: "crashed", replica: "a" }] })],
  ["no progress", "a quota that was never full", () => ({ denySecond: [] })],
  [
    "no progress",
    "a quota that was never the cause of a denial",
    (s) => ({ denySecond: { ...s.denySecond, deniedBy: ["another"] } }),
  ],
  ["no progress", "a reader that never gets to the end", () => ({ y8: [] })],
  ["no progress", "a run that gave up", (s) => ({ read: [s.read, { type: "stalled", awaited: "a grant" }] })],
  ["broken run", "a client that threw", (s) => ({ read: [s.read, { type: "broke", error: "TypeError" }] })],
];

const SOUND = [
  ["the story as it is", () => ({})],
  [
    "a restore that loses a grant from after the backup began, and gives its room away",
    () => ({ repeatFirst: [restored(6), notFound("first")], leaveFirst: [] }),
  ],
  [
    "a restore that undoes a release from after the backup began",
    (s) => ({ lateRetry: [restored(9), s.repeatFirst, s.releaseFirst] }),
  ],
  [
    "a new grant under the id of a reservation that had ended before the backup",
    (s) => ({
      lateRetry: [restored(16), { ...s.repeatFirst, reservation: NEW_FIRST }, restored(1)],
      read: [],
    }),
  ],
  [
    "a restore that loses a verdict from after the backup began, and every cursor",
    (s) => ({
      read: [
        restored(4),
        { ...s.read, verdicts: { 1: { validity: "PENDING", given: 9 } } },
        { ...outOfRange, reader: undefined, cursorTime: 5 },
      ],
    }),
  ],
  ["decisions within a minute of the loss of etcd", (s) => ({ read: [s.read, dark("eu/a", 59_000)] })],
  [
    "decisions in other clusters than the one without etcd",
    (s) => ({ read: [s.read, dark("us/b", 62_000)] }),
  ],
  ["room that an expired grant left", (s) => ({ askFirst: { ...s.askFirst, ttl: 5 }, leaveFirst: [] })],
  [
    "a denial that was overtaken by the grant",
    (s) => ({ repeatFirst: { ...s.denySecond, id: "first", sent: 0 } }),
  ],
  [
    "a grant under a higher limit whose verdict got no answer",
    (s) => ({
      leaveFirst: [
        { ...s.edit, generation: 2, limit: 3 },
        { ...s.judging, generation: 2 },
      ],
    }),
  ],
  [
    "errors that faults cause",
    (s) => ({
      read: [
        s.read,
        failure("Unavailable", { reason: "STORE_UNAVAILABLE" }),
        failure("DeadlineExceeded"),
        { type: "killed", replica: "a" },
        failure("Aborted", { sent: 0 }),
      ],
    }),
  ],
  [
    "a new start for a reader that saw a commit which was then lost",
    (s) => ({
      x1: [
        { ...s.x1, cursor: "lost", changes: [change("ADDED", "validator", "unacknowledged")] },
        { type: "unsettled", began: 0 },
        outOfRange,
        s.x0,
        s.x1,
      ],
    }),
  ],
];

describe("the fault checker", () => {
  for (const [kind, what, doctor] of VIOLATIONS) {
    it(`finds "${kind}" in ${what}`, () => assert.deepEqual(kindsFound(doctor), [kind]));
  }

  for (const [what, doctor] of SOUND) {
    it(`accepts ${what}`, () => assert.deepEqual(kindsFound(doctor), []));
  }

  it("does not accept an empty history", () => assert.notDeepEqual(violationsIn([]), []));
});
