import type { Command, Schema } from "../model/records.js";
import { encodeCommit, type Commit } from "./commit.js";
import { nextCursor } from "./cursor.js";
import type { State } from "./state.js";
import { sizeOf, type StoredCommit } from "./store.js";

export interface Outcome<Answer> {
  readonly answer: Answer;
  /** The state just after the command. */
  readonly state: State;
}

/** Commands run one after another on top of `base`, whose commits go to the store in one append. */
export class Batch {
  readonly commits: Commit[] = [];
  readonly stored: StoredCommit[] = [];
  state: State;
  readonly #texts = new Map<unknown, string>();

  constructor(
    private readonly schema: Schema,
    readonly base: State,
  ) {
    this.state = base;
  }

  /** A command that throws leaves the batch as it was. */
  run<Answer>(command: Command<Answer>, actor: string, time: number): Outcome<Answer> {
    const draft = this.state.draft();
    const answer = command(draft, time);
    for (const derive of this.schema.derivations) derive(draft, time);

    const changes = draft.allChanges();
    if (changes.length > 0) {
      const commit = { cursor: nextCursor(this.state.cursor), time, actor, changes };
      const stored = encodeCommit(commit, this.#texts);
      this.stored.push(stored);
      this.commits.push({ bytes: sizeOf(stored), ...commit });
      this.state = draft.finish(commit.cursor, time);
    }
    return { answer, state: this.state };
  }
}
