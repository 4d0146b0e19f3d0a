import { readFileSync } from "node:fs";
import { messageOf } from "../model/refusal.js";

const SHORTEST = 16;

/** Without the line end that an editor or `echo` adds. */
export function readWebhookKey(file: string): Buffer {
  try {
    const key = Buffer.from(readFileSync(file, "latin1").replace(/\r?\n$/, ""), "latin1");
    if (key.length >= SHORTEST) return key;
    throw new Error(`a key needs at least ${SHORTEST} bytes; "openssl rand -hex 32" makes one`);
  } catch (error) {
    throw new Error(`--webhook-key ${file}: ${messageOf(error)}`, { cause: error });
  }
}
