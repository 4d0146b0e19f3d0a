import { LIMITS, MIB } from "../model/limits.js";
import { FileError } from "./file-error.js";

export function requireReadableSize(size: number, file: string): void {
  if (size <= LIMITS.manifestBytes) return;
  throw new FileError({ file }, `is over the limit of ${LIMITS.manifestBytes / MIB} MiB; split it`);
}

/** The text of a file in UTF-8 or UTF-16, without a byte-order mark and with "\n" ending each line. */
export function decode(bytes: Uint8Array, file: string): string {
  requireReadableSize(bytes.length, file);
  const encoding = encodingOf(bytes);
  if (encoding === "UTF-32") throw new FileError({ file }, "is in UTF-32; save it as UTF-8");
  try {
    return withPlainLineEnds(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    const [sound = ""] = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1);
    const line = withPlainLineEnds(sound).split("\n").length;
    throw new FileError({ file, line }, `is not valid ${encoding}; save the file as UTF-8`);
  }
}

/** Without a byte-order mark, the zero bytes of the first character tell, as in the YAML specification. */
function encodingOf(bytes: Uint8Array): string {
  const start = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (/^(0000feff|fffe0000|000000(?!00)|(?!00)..000000)/.test(start)) return "UTF-32";
  if (/^(feff|00)/.test(start)) return "UTF-16BE";
  if (/^(fffe|..00)/.test(start)) return "UTF-16LE";
  return "UTF-8";
}

function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
