import { sameCursor, type Cursor } from "./cursor.js";
import type { Standing } from "./store.js";

const READ_BYTES = 1024 * 1024;

/** The newest commits of one history, up to a size. */
export class History<C extends { readonly cursor: Cursor }> {
  readonly #commits = new Map<number, { commit: C; bytes: number }>();
  #bytes = 0;
  /** The cursor just before the oldest commit that is kept. */
  #floor: Cursor;
  #head: Cursor;

  constructor(
    head: Cursor,
    private readonly mostBytes: number,
  ) {
    this.#floor = this.#head = head;
  }

  get head(): Cursor {
    return this.#head;
  }

  push(commit: C, bytes: number): void {
    this.#head = commit.cursor;
    this.#commits.set(commit.cursor.number, { commit, bytes });
    this.#bytes += bytes;
    while (this.#bytes > this.mostBytes) {
      const oldest = this.#commits.get(this.#floor.number + 1);
      if (!oldest || oldest.commit === commit) break;
      this.#floor = oldest.commit.cursor;
      this.#commits.delete(this.#floor.number);
      this.#bytes -= oldest.bytes;
    }
  }

  locate(cursor: Cursor): Standing {
    if (cursor.number < this.#floor.number) return "trimmed";
    const ours = this.#commits.get(cursor.number)?.commit.cursor ?? this.#floor;
    return sameCursor(cursor, ours) ? "kept" : "unknown";
  }

  read(after: Cursor): C[] | Exclude<Standing, "kept"> {
    const standing = this.locate(after);
    if (standing !== "kept") return standing;
    const commits: C[] = [];
    for (let bytes = 0; bytes < READ_BYTES;) {
      const next = this.#commits.get(after.number + commits.length + 1);
      if (!next) break;
      commits.push(next.commit);
      bytes += next.bytes;
    }
    return commits;
  }
}
