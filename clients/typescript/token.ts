import { readFileSync } from "node:fs";
import { Metadata } from "@grpc/grpc-js";

/** The token itself, the file that has it, or a function that gives the latest. */
export type Token = string | { readonly file: string } | (() => string);

/** A file is read for every attempt, since the point of one is that it rotates. */
export function headersWith(source: Token | undefined): Metadata {
  const token = typeof source === "function" ? source() : source;
  const headers = new Metadata();
  if (token === undefined) return headers;
  const text = (typeof token === "string" ? token : read(token.file)).trim();
  // grpc-js' own complaint would quote it.
  if (!/^[!-~]+$/.test(text))
    throw new TypeError(
      `${typeof token === "string" ? "the token" : token.file} is empty, or is more than a token`,
    );
  headers.set("authorization", `Bearer ${text}`);
  return headers;
}

function read(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (cause) {
    throw new Error(
      `the token file ${file} cannot be read (${(cause as NodeJS.ErrnoException).code ?? ""})`,
      { cause },
    );
  }
}
