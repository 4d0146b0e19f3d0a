import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { AdminService } from "../../gen/quorate/v1/admin_pb.js";
import { formatCursor, sameHistory } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { State } from "../../ledger/state.js";
import { LIMITS, requireAtMost } from "../../model/limits.js";
import { Refusal, type Reason } from "../../model/refusal.js";
import { entriesOf, type Entry } from "../../quota/backup/contents.js";
import { beginRestore, fillRestoredSlots, restoreEntry, titleOf } from "../../quota/backup/restore.js";
import { isRejudging, rejudgeSome } from "../../quota/validity/rejudging.js";
import type { Log } from "../../runtime/logging.js";
import type { Handlers } from "../handler.js";
import { parseEntry, parseHeader, showEntry, showHeader } from "../wire/backup.js";
import { showTime } from "../wire/fields.js";

const MESSAGE_BYTES = 256 * 1024;
/** Few enough that a Reserve which waits behind them is not noticeably slower. */
const COMMITS_AT_ONCE = 25;
/** The ledger's own refusals, which say nothing about an entry. */
const PASSING: readonly Reason[] = ["STORE_UNAVAILABLE", "LEDGER_BUSY", "SHUTTING_DOWN"];

export function backupService(
  ledger: Ledger,
  log?: Log,
): Pick<Handlers<typeof AdminService>, "backup" | "restore"> {
  /** While the store is away, a replica's memory may be the only copy that is left. */
  async function latestState(actor: string): Promise<{ state: State; warnings: string[] }> {
    try {
      return { state: (await ledger.submit(() => undefined, actor)).state, warnings: [] };
    } catch (error) {
      if (!(error instanceof Refusal && error.reason === "STORE_UNAVAILABLE")) throw error;
      const warning = "the store is away, so this is as of the last commit that one replica has";
      return { state: ledger.state, warnings: [warning] };
    }
  }

  /** Each entry is a commit of its own, so one that the rules refuse is left out alone. */
  async function whyLeftOut(entry: Entry, actor: string): Promise<string | undefined> {
    try {
      return (await ledger.submit(restoreEntry(entry), actor)).answer;
    } catch (error) {
      if (error instanceof Refusal && !PASSING.includes(error.reason)) return error.message;
      throw error;
    }
  }

  /** Until a validator has judged every quota, its verdicts are taken for outdated. So this waits before and after. */
  async function restoreAll(entries: readonly Entry[], actor: string): Promise<(string | undefined)[]> {
    const causes: (string | undefined)[] = [];
    for (let start = 0; ; start += COMMITS_AT_ONCE) {
      while (isRejudging(ledger.state)) await ledger.submit(rejudgeSome, actor);
      if (start >= entries.length) return causes;
      const some = entries.slice(start, start + COMMITS_AT_ONCE);
      causes.push(...(await Promise.all(some.map((entry) => whyLeftOut(entry, actor)))));
    }
  }

  return {
    async *backup(_, { caller, signal }) {
      const { state, warnings } = await latestState(caller.identity);
      const hash = createHash("sha256");
      const sealed = (lines: string[]) => {
        for (const line of lines) hash.update(`${line}\n`);
        return { lines, warnings: warnings.splice(0) };
      };
      yield sealed([showHeader({ cursor: state.cursor, time: ledger.now() })]);

      let [lines, bytes]: [string[], number] = [[], 0];
      for (const entry of entriesOf(state)) {
        const line = fittingLine(entry);
        if (line === undefined)
          warnings.push(`${titleOf(state, entry)} is left out, because it is over 3 MiB`);
        else lines.push(line);
        bytes += line?.length ?? Infinity;
        if (bytes < MESSAGE_BYTES) continue;
        yield sealed(lines);
        [lines, bytes] = [[], 0];
        await setImmediate();
        if (signal.aborted) return;
      }
      yield sealed(lines);
      log?.info({ actor: caller.identity, backup: formatCursor(state.cursor) }, "took a backup");
      yield { lines: [JSON.stringify({ sha256: hash.digest("hex") })] };
    },

    async restore({ header, lines, force, dryRun }, { caller: { identity: actor } }) {
      const { cursor, time } = parseHeader(header);
      requireAtMost("lines", lines.length, LIMITS.restoredLines, "lines");
      const entries: Entry[] = [];
      for (const [at, line] of lines.entries()) {
        entries.push(parseEntry(`lines[${at}]`, line));
        await setImmediate();
      }

      const backup = formatCursor(cursor);
      const begin = beginRestore({ backup, isOfThisLedger: sameHistory(cursor, ledger.state.cursor) }, force);
      const causes: (string | undefined)[] = [];
      if (dryRun) ledger.preview(begin);
      else {
        await ledger.submit(begin, actor);
        const rest = entries.findIndex(({ kind }) => kind !== "validator");
        for (const some of rest > 0 ? [entries.slice(0, rest), entries.slice(rest)] : [entries])
          causes.push(...(await restoreAll(some, actor)));
        const holding = entries.flatMap((each) => (each.kind === "reservation" ? each.value.cluster : []));
        for (const cluster of new Set(holding)) await ledger.submit(fillRestoredSlots(cluster), actor);
      }

      const countOf = (kind: Entry["kind"]) =>
        entries.filter((entry, at) => entry.kind === kind && causes[at] === undefined).length;
      const outcome = {
        validators: countOf("validator"),
        quotas: countOf("quota"),
        reservations: countOf("reservation"),
        skipped: entries.flatMap((entry, at) =>
          causes[at] === undefined ? [] : `${titleOf(ledger.state, entry)}: ${causes[at]}`,
        ),
      };
      if (!dryRun) log?.warn({ actor, backup, force, ...outcome }, "restored from a backup");
      return { ...outcome, backupTime: showTime(time), cursor: formatCursor(ledger.state.cursor) };
    },
  };
}

/** A line must fit in a request, to be restored. A quota gives up its oldest generations for that, but not the enforced. */
function fittingLine(entry: Entry): string | undefined {
  const line = showEntry(entry);
  if (line.length <= LIMITS.backupLineBytes) return line;
  if (entry.kind !== "quota") return undefined;
  const { generations, enforced } = entry.value;
  const others = generations.filter(({ number }) => number !== enforced);
  const dropped = others.slice(Math.floor(others.length / 2));
  if (dropped.length === 0 || dropped.length === generations.length) return undefined;
  const kept = generations.filter((each) => !dropped.includes(each));
  return fittingLine({ ...entry, value: { ...entry.value, generations: kept } });
}
