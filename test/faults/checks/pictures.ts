import { createHash } from "node:crypto";
import { END_MARK } from "../history.js";
import { covers } from "./quotas.js";

/** What one reader knows, since it last started from the present state. */
class Picture {
  objects = {
    reservation: new Map(),
    node: new Map(),
    quota: new Map(),
    usage: new Map(),
    validator: new Map(),
  };
  /** Those of its reservations that have open slots, which are few. */
  #open = new Set();
  /** Equal for pictures with equal objects. */
  digest = 0n;

  /** Gives the object as it was. */
  apply({ type, kind, name, value }) {
    const before = this.objects[kind].get(name);
    const after = type === "DELETED" ? undefined : value;
    if (after) this.objects[kind].set(name, after);
    else this.objects[kind].delete(name);
    this.#open.delete(before);
    if (after?.open > 0) this.#open.add(after);
    this.digest ^= digestOf(kind, name, before) ^ digestOf(kind, name, after);
    return before;
  }

  /** The nodes and the open slots under a quota. */
  count(quota) {
    const under = (objects) => [...objects].filter(({ cluster }) => covers(quota, cluster));
    return {
      used: under(this.objects.node.values()).length,
      reserved: under(this.#open).reduce((sum, { open }) => sum + open, 0),
    };
  }

  get isFinal() {
    return this.objects.validator.has(END_MARK);
  }
}

function digestOf(kind, name, value) {
  return value
    ? createHash("sha1")
        .update(JSON.stringify([kind, name, value]))
        .digest()
        .readBigUInt64BE()
    : 0n;
}

/** Each event of the feeds, with its reader's `picture` after it and its `changes` with what was there `before`. */
export function* replay(events) {
  const pictures = new Map();
  for (const event of events.filter(({ type }) => type === "fed")) {
    if (event.isStart) pictures.set(event.reader, new Picture());
    const picture = pictures.get(event.reader);
    const changes = event.changes.map((change) => ({ ...change, before: picture.apply(change) }));
    yield { event, picture, changes };
  }
}

export function finalPictures(events) {
  const latest = new Map();
  for (const { event, picture } of replay(events)) latest.set(event.reader, picture);
  return [...latest.values()].filter((picture) => picture.isFinal);
}
