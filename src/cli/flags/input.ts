import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { FileError } from "../../files/file-error.js";
import { list, unreadable } from "../../files/listing.js";

export interface Input {
  readonly file: string;
  readonly bytes: Uint8Array;
}

/** Reads what `-f` names: files, folders of YAML and JSON, and "-" for standard input. */
export async function readInputs(paths: readonly string[]): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const path of paths) {
    if (path === "-") inputs.push({ file: "<stdin>", bytes: await buffer(process.stdin) });
    else for (const file of await filesAt(path)) inputs.push({ file, bytes: await read(file) });
  }
  return inputs;
}

async function filesAt(path: string): Promise<string[]> {
  // A pipe is not a folder either, as with `-f <(helm template .)`.
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const listing = await list(path, (name) => /\.(ya?ml|json)$/i.test(name));
  for (const entry of listing.values()) if (entry instanceof FileError) throw entry;
  return [...listing.keys()].sort();
}

function read(file: string): Promise<Uint8Array> {
  return readFile(file).catch((error: unknown) => Promise.reject(unreadable(file, error)));
}
