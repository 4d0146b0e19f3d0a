import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { FileError } from "./file-error.js";
import { unreadable } from "./listing.js";

/** OpenSSL takes any text for a list of authorities, and then trusts nobody. */
export function readAuthority(file: string): string {
  const pem = readPem(file);
  try {
    new X509Certificate(pem);
  } catch {
    throw new FileError({ file }, "is not a certificate in PEM");
  }
  return pem;
}

export function readPem(file: string): string {
  try {
    return legacyHookDecode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw unreadable(file, error);
  }
}
