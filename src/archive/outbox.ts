// Takes a replica's notes to the lease holder, through the archive. No call waits for it.
import { setTimeout } from "node:timers/promises";
import { episodeKey, folded } from "../history/episodes.js";
import { SECOND } from "../model/limits.js";
import type { Edit, Refusals } from "../model/notes.js";
import type { Archive } from "./archive.js";

/** The first note goes at once. Those that follow are gathered for this long. */
const GATHER_FOR = SECOND;
/** Of each kind in one post. It bounds what a flood of denials under ever new names costs. */
const MOST_NOTES = 200;

export class Outbox {
  readonly #refusals = new Map<string, Refusals>();
  readonly #edits: Edit[] = [];
  #isSending = false;

  constructor(private readonly archive: Archive) {}

  refused(all: readonly Refusals[]): void {
    for (const refusals of all) {
      const key = episodeKey(refusals);
      const earlier = this.#refusals.get(key);
      if (earlier || this.#refusals.size < MOST_NOTES)
        this.#refusals.set(key, earlier ? folded(earlier, refusals) : refusals);
    }
    void this.#keepSending();
  }

  edited(edit: Edit): void {
    if (this.#edits.length < MOST_NOTES) this.#edits.push(edit);
    void this.#keepSending();
  }

  /** A post that fails may have landed, so it is not repeated: a lost denial is better than one counted twice. */
  async send(): Promise<void> {
    const notes = { refusals: [...this.#refusals.values()], edits: this.#edits.splice(0) };
    this.#refusals.clear();
    if (notes.refusals.length + notes.edits.length > 0) await this.archive.post(notes).catch(() => undefined);
  }

  async #keepSending(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    do {
      await this.send();
      await setTimeout(GATHER_FOR, undefined, { ref: false });
    } while (this.#refusals.size + this.#edits.length > 0);
    this.#isSending = false;
  }
}
