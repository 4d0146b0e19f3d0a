// A ledger as Redis holds it, with what the program that wrote it said about it.
import { toJson } from "@bufbuild/protobuf";
import { SCHEMA } from "../../../src/server/ledger.js";
import { WatchResponseSchema } from "../../../src/gen/quorate/v1/feed_pb.js";
import { readFeed } from "../../support/feed.js";

/** The SHA-256 of each released format's fixture. A format that is listed here is never written again. */
export const RELEASED_FORMATS = new Map([
  [1, "e5b66e526f1cea00e5ed363e9336652e580bf7d76222340201d4433221382ae0"],
]);

export const fixtureFile = (format) => new URL(`../../fixtures/format/${format}.json`, import.meta.url);

export const KINDS = SCHEMA.tables.map(({ kind }) => kind);

export function kindsMissing(kinds, { records }) {
  return kinds.filter((kind) => !Object.keys(records).some((field) => field.startsWith(`${kind} `)));
}

/** The present state, and the feed between two cursors, as JSON. */
export async function answersOf(api, { from, to }) {
  const changesIn = (messages) => messages.flatMap((each) => toJson(WatchResponseSchema, each).changes ?? []);
  return {
    // The time of the present state is that of the call.
    present: changesIn(await readFeed(api, {})).map(({ time, ...change }) => change),
    history: changesIn(await readFeed(api, { cursor: from }, ({ cursor }) => cursor === to)),
  };
}
