// A backup on disk. It may be larger than one string can be, so it is read and written by the line.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "../model/refusal.js";
import { FileError } from "./file-error.js";

/** Call it before the work, so that a wrong path fails at once. */
export async function requireReplaceable(file: string, overwrite: boolean): Promise<void> {
  const found = await stat(file).catch(() => undefined);
  if (found && !found.isFile())
    throw new FileError({ file }, 'is not a regular file; name one, or "-" for standard output');
  // After a disaster, a scheduled backup of the empty ledger must not replace the last good one.
  if (found && !overwrite) throw new FileError({ file }, "exists; name a new file, or give --overwrite");
}

/** Whole or not at all: the file gets its name only once all of it is on the disk. */
export async function writeLines(file: string, lines: readonly string[]): Promise<void> {
  const draft = `${file}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    await pipeline(textOf(lines), createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true }));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw new FileError({ file }, `cannot be written (${messageOf(error)})`);
  }
}

export function* textOf(lines: readonly string[]): Iterable<string> {
  for (const line of lines) yield `${line}\n`;
}

/** In UTF-8, or in UTF-16 with a byte-order mark, as PowerShell saves it. */
export async function readLines(file: string, source: AsyncIterable<Uint8Array>): Promise<string[]> {
  async function* decoded(): AsyncIterable<string> {
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    for await (const chunk of source) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
      yield decoder.decode(chunk, { stream: true });
    }
  }
  const lines: string[] = [];
  try {
    for await (const line of createInterface({ input: Readable.from(decoded()) })) lines.push(line);
  } catch (error) {
    throw new FileError({ file }, `cannot be read (${messageOf(error)})`);
  }
  return lines;
}
