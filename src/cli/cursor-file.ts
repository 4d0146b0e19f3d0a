import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { messageOf } from "../model/refusal.js";

export const NOT_A_CURSOR = "it holds something other than a cursor; name another file";

/** Where `watch` keeps its place. */
export class CursorFile {
  #saved = "";

  private constructor(private readonly path: string) {}

  /** Finds out now, before anything is printed, if the place could not be saved. */
  static async open(path: string): Promise<CursorFile> {
    const file = new CursorFile(path);
    // Saving would put a file in the place of a device, such as /dev/null.
    if ((await stat(path).catch(() => undefined))?.isFile() === false)
      throw file.failure("it is not a regular file");
    const text = await readFile(path, "utf8").catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
      throw file.failure(error);
    });
    // It may be some other file that was named by mistake, so it is not written over.
    if (!/^\S{0,200}$/.test(text.trim())) throw file.failure(NOT_A_CURSOR);
    file.#saved = text.trim();
    await writeFile(file.#draft, "")
      .then(() => rm(file.#draft))
      .catch((error: unknown) => Promise.reject(file.failure(error)));
    return file;
  }

  /** Empty for a file that is new. */
  get cursor(): string {
    return this.#saved;
  }

  /** By renaming, so that the file is never half written. */
  async save(cursor: string): Promise<void> {
    if (cursor === this.#saved) return;
    try {
      await writeFile(this.#draft, `${cursor}\n`);
      await rename(this.#draft, this.path);
    } catch (error) {
      throw this.failure(error);
    }
    this.#saved = cursor;
  }

  get #draft(): string {
    return `${this.path}.tmp`;
  }

  failure(cause: unknown): Error {
    return new Error(`cannot use the cursor file ${this.path}: ${messageOf(cause)}`);
  }
}
