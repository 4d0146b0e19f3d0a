// Taking a backup, and restoring one so that a damaged backup changes nothing.
import { createHash } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import {
  AdminService,
  RestoreResponseSchema,
  type RestoreResponse,
} from "../../src/gen/quorate/v1/admin_pb.js";
import type { CallOptions, Connection } from "./connection.js";
import { isTransient } from "./error.js";

/** Well below the service's limits, so that each call is soon answered. */
const PAGE = { lines: 250, bytes: 512 * 1024 };

export interface Backup {
  /** Save them as they are, each followed by a line break. */
  readonly lines: string[];
  /** What the backup lacks, for people. */
  readonly warnings: string[];
}

/** `timeoutMs` is for each of the calls that a restore takes. */
export interface RestoreOptions extends CallOptions {
  /** Go ahead even if the ledger is in use. */
  readonly force?: boolean;
  /** Only check the backup and the ledger. */
  readonly dryRun?: boolean;
}

/** The lines are not a whole backup as it was taken. Nothing has been sent. */
export class DamagedBackup extends Error {
  override readonly name = "DamagedBackup";
}

/** A stream that breaks is started again from nothing, so that all lines are of one state. */
export async function backUp(
  connection: Connection,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Backup> {
  const deadline = Date.now() + timeoutMs;
  const backOff = connection.backOff();
  for (;;) {
    const backup: Backup = { lines: [], warnings: [] };
    try {
      for await (const part of connection.stream(
        AdminService.method.backup,
        {},
        signal ?? connection.closed,
      )) {
        backup.lines.push(...part.lines);
        backup.warnings.push(...part.warnings);
        if (checksumIn(part.lines.at(-1)) !== undefined) return backup;
      }
    } catch (error) {
      if (!isTransient(error)) throw error;
      const wait = backOff.next(error);
      if (Date.now() + wait >= deadline) throw error;
      await connection.pause(wait, signal);
    }
    signal?.throwIfAborted();
    connection.closed.throwIfAborted();
  }
}

export async function restore(
  connection: Connection,
  backup: Iterable<string>,
  { force = false, dryRun = false, ...options }: RestoreOptions = {},
): Promise<RestoreResponse> {
  const [header = "", ...entries] = verified(backup);
  const sendAll = async (dryRun: boolean) => {
    const total = create(RestoreResponseSchema);
    for (const lines of pagesOf(entries)) {
      const request = { header, lines, force, dryRun };
      const answer = await connection.call(AdminService.method.restore, () => request, options);
      for (const kind of ["validators", "quotas", "reservations"] as const) total[kind] += answer[kind];
      total.skipped.push(...answer.skipped);
      [total.backupTime, total.cursor] = [answer.backupTime, answer.cursor];
    }
    return total;
  };
  // All of it is tried first, so that a line which this service cannot read leaves the others unrestored too.
  const tried = await sendAll(true);
  return dryRun ? tried : sendAll(false);
}

/** The lines without the checksum. Blank lines, and space around a line, are no damage. Nor is a byte-order mark. */
function verified(backup: Iterable<string>): string[] {
  const lines = Array.from(backup, (line) => line.trim()).filter((line) => line !== "");
  if (!lines[0]?.startsWith('{"quorateBackup":'))
    throw new DamagedBackup("this is not a backup of Quorate, or its first line has been changed");
  const checksum = checksumIn(lines.pop());
  if (checksum === undefined)
    throw new DamagedBackup("the backup is cut off: its last line is not a checksum");
  const hash = createHash("sha256");
  for (const line of lines) hash.update(`${line}\n`);
  if (hash.digest("hex") !== checksum)
    throw new DamagedBackup("the backup has been damaged or edited: it does not match its checksum");
  return lines;
}

function checksumIn(line = ""): string | undefined {
  return /^\{"sha256":"([0-9a-f]{64})"\}$/.exec(line)?.[1];
}

/** There is always one, so that the ledger is asked even about an empty backup. */
function* pagesOf(lines: readonly string[]): Iterable<string[]> {
  let [page, bytes]: [string[], number] = [[], 0];
  for (const line of lines) {
    if (page.length === PAGE.lines || (page.length > 0 && bytes + line.length > PAGE.bytes)) {
      yield page;
      [page, bytes] = [[], 0];
    }
    page.push(line);
    bytes += line.length;
  }
  yield page;
}
