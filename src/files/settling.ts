import { relative, sep } from "node:path";
import { SECOND } from "../model/limits.js";
import { FileError } from "./file-error.js";
import type { Listing, Version } from "./listing.js";

/** How long new content must stay as it is, in case more is being written. */
const CONTENT_WAIT = 200;
/** How long a file must stay empty, missing or unreadable. Editors pass through those states as they save. */
const ABSENCE_WAIT = SECOND;
/** How long a settled change waits for others, so that a rename, or a move between files, is one change. */
const LONGEST_WAIT = 1250;
const UNSTABLE_AFTER = 5 * SECOND;

type Entry = Version | FileError | undefined;

interface Change {
  readonly entry: Entry;
  /** When the path was first seen as `entry`. */
  readonly since: number;
  /** When it was first seen to differ from the accepted listing. */
  readonly began: number;
}

export interface Settled {
  readonly listing: Listing;
  /** Every change that was seen before this time is in the listing. */
  readonly asOf: number;
}

/** Debounces listings, so that a file is not read, or taken as deleted, in the middle of a save. */
export class Settling {
  private readonly accepted = new Map<string, Version | FileError>();
  private changes = new Map<string, Change>();
  private started = false;

  /** Takes the latest listing. Returns nothing while it is better to wait for the next one. */
  see(listing: Listing, now: number): Settled | undefined {
    this.changes = this.changesIn(listing, now);
    const changes = [...this.changes.values()];
    const overdue = this.started && changes.some(({ began }) => now - began >= LONGEST_WAIT);
    const decided = (change: Change) => this.isSettled(change, now) || isUnstable(change, now);
    if (!overdue && !changes.every(decided)) return undefined;

    let asOf = now;
    for (const [path, change] of this.changes) {
      if (this.isSettled(change, now)) this.accept(path, change.entry);
      else if (isUnstable(change, now)) this.accepted.set(path, unstable(path));
      else asOf = Math.min(asOf, change.began);
    }
    this.started = true;
    return { listing: new Map(this.accepted), asOf };
  }

  private changesIn(listing: Listing, now: number): Map<string, Change> {
    const unreadable = [...listing.keys()].filter((path) => listing.get(path) instanceof FileError);
    const changes = new Map<string, Change>();
    for (const path of new Set([...listing.keys(), ...this.accepted.keys()])) {
      const entry = listing.get(path);
      if (same(entry, this.accepted.get(path))) continue;
      // What is in a folder that cannot be read is unknown, not gone.
      if (!entry && unreadable.some((folder) => isWithin(path, folder))) continue;
      const earlier = this.changes.get(path);
      const since = earlier && same(earlier.entry, entry) ? earlier.since : now;
      changes.set(path, { entry, since, began: earlier?.began ?? now });
    }
    return changes;
  }

  private isSettled({ entry, since }: Change, now: number): boolean {
    const absent = !entry || entry instanceof FileError || entry.size === 0;
    return now - since >= (absent && this.started ? ABSENCE_WAIT : CONTENT_WAIT);
  }

  private accept(path: string, entry: Entry): void {
    if (entry) this.accepted.set(path, entry);
    else this.accepted.delete(path);
    this.changes.delete(path);
  }
}

function same(a: Entry, b: Entry): boolean {
  const identity = (entry: Entry) => (entry instanceof FileError ? entry.message : entry?.stamp);
  return identity(a) === identity(b);
}

function isUnstable({ began }: Change, now: number): boolean {
  return now - began >= UNSTABLE_AFTER;
}

function unstable(file: string): FileError {
  return new FileError({ file }, "keeps changing, and is read only once it is left alone");
}

function isWithin(path: string, folder: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}
