import { readFile, stat } from "node:fs/promises";
import { requireReadableSize } from "./encoding.js";
import { FileError } from "./file-error.js";
import { unreadable, versionOf, type Listing, type Version } from "./listing.js";

/** Throws FileError for a bad file. */
export type Parse<Content> = (bytes: Uint8Array, file: string) => Content | Promise<Content>;

export interface Reading<Content> {
  /** From the last version that parsed. It is the same object until another does. */
  readonly content?: Content;
  /** Why `content` is out of date, such as a syntax error in the latest version. */
  readonly error?: FileError;
  /** Of the version that was parsed. Missing if the file could not be read, so that it is tried again. */
  readonly stamp?: string;
}

/** What has been read from each file of a listing. Each version is parsed once. */
export class Readings<Content> {
  readonly byPath = new Map<string, Reading<Content>>();

  constructor(private readonly parse: Parse<Content>) {}

  /** Returns false, with the work half done, if a file has changed or gone since it was listed. */
  async update(listing: Listing): Promise<boolean> {
    for (const [path, entry] of listing) {
      const earlier = this.byPath.get(path);
      if (!(entry instanceof FileError) && entry.stamp === earlier?.stamp) continue;
      const reading = entry instanceof FileError ? { error: entry } : await this.read(path, entry);
      if (!reading) return false;
      this.byPath.set(path, { content: earlier?.content, ...reading });
    }
    for (const path of this.byPath.keys()) if (!listing.has(path)) this.byPath.delete(path);
    return true;
  }

  private async read(file: string, { stamp, size }: Version): Promise<Reading<Content> | undefined> {
    try {
      requireReadableSize(size, file);
      const bytes = await readFile(file);
      if (versionOf(await stat(file)).stamp !== stamp) return undefined;
      return { stamp, content: await this.parse(bytes, file) };
    } catch (error) {
      if (error instanceof FileError) return { stamp, error };
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      if (error instanceof Error && "syscall" in error) return { error: unreadable(file, error) };
      // A parser's bug must not stop the other files, or be run into again at every look.
      return { stamp, error: unreadable(file, error) };
    }
  }
}
