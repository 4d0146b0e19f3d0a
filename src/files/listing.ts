import type { Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { messageOf } from "../model/refusal.js";
import { FileError } from "./file-error.js";

export interface Version {
  /** Differs after any write, and after a rename or a symlink puts another file at the path. */
  readonly stamp: string;
  readonly size: number;
}

/** By path: each file's version, and why a file or folder could not be looked at. */
export type Listing = ReadonlyMap<string, Version | FileError>;

export function versionOf({ dev, ino, size, mtimeMs, ctimeMs }: Stats): Version {
  return { stamp: `${dev} ${ino} ${size} ${mtimeMs} ${ctimeMs}`, size };
}

export function unreadable(file: string, error: unknown): FileError {
  const [, cause] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return new FileError({ file }, `cannot be read: ${cause ?? messageOf(error)}`);
}

/**
 * Lists the file at `root`, or the files under it whose names are wanted. Symlinks are followed. Hidden
 * names are skipped, which covers editors' scratch files and a mounted ConfigMap's `..data`.
 */
export async function list(root: string, wants: (name: string) => boolean): Promise<Listing> {
  const listing = new Map<string, Version | FileError>();
  const entered = new Set<string>();

  async function visit(path: string, wanted: boolean, found: Stats | FileError): Promise<void> {
    if (found instanceof FileError) {
      if (wanted) listing.set(path, found);
    } else if (found.isDirectory()) {
      await enter(path, found).catch((error: unknown) => listing.set(path, unreadable(path, error)));
    } else if (wanted) {
      // Reading a pipe could block for ever.
      const entry = found.isFile() ? versionOf(found) : unreadable(path, "it is not a regular file");
      listing.set(path, entry);
    }
  }

  async function enter(folder: string, { dev, ino }: Stats): Promise<void> {
    // Each folder once, however symlinks loop.
    if (entered.has(`${dev} ${ino}`)) return;
    entered.add(`${dev} ${ino}`);
    const children = (await readdir(folder, { withFileTypes: true }))
      .filter((child) => !child.name.startsWith(".") && (!child.isFile() || wants(child.name)))
      .map((child) => {
        const path = join(folder, child.name);
        return { path, wanted: child.isDirectory() || wants(child.name), found: look(path) };
      });
    for (const { path, wanted, found } of children) await visit(path, wanted, await found);
  }

  await visit(root, true, await look(root));
  return listing;
}

function look(path: string): Promise<Stats | FileError> {
  return stat(path).catch((error: unknown) => unreadable(path, error));
}
