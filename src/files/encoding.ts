import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { LIMITS, MIB } from "../model/limits.js";
import { FileError } from "./file-error.js";
import { lineFinder } from "./lines.js";

export function requireReadableSize(size: number, file: string): void {
  if (size <= LIMITS.manifestBytes) return;
  throw new FileError({ file }, `is over the limit of ${LIMITS.manifestBytes / MIB} MiB; split it`);
}

/** The text of a file in UTF-8 or UTF-16, without a byte-order mark and with "\n" ending each line. */
export function decode(bytes: Uint8Array, file: string): string {
  requireReadableSize(bytes.length, file);
  // Without a byte-order mark, a zero byte in the first character means UTF-16, as in the YAML specification.
  const encoding =
    getBOMEncoding(bytes) ?? (bytes[0] === 0 ? "utf-16be" : bytes[1] === 0 ? "utf-16le" : "utf-8");
  const text = legacyHookDecode(bytes, encoding).replace(/\r\n?/g, "\n");
  if (text.slice(0, 2).includes("\0"))
    throw new FileError({ file }, "is in UTF-32, or is not text; save it as UTF-8");
  if (encoding === "utf-8" ? isUtf8(bytes) : bytes.length % 2 === 0) return text;
  // The decoder has put U+FFFD where it could not read.
  const line = lineFinder(text)(text.indexOf("\ufffd"));
  throw new FileError({ file, line }, `is not valid ${encoding.toUpperCase()}; save the file as UTF-8`);
}
