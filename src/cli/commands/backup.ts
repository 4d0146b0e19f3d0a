import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import {
  DamagedBackup,
  QuorateError,
  RestoreResponseSchema,
  type RestoreResponse,
} from "../../../clients/typescript/index.js";
import { readLines, requireReplaceable, textOf, writeLines } from "../../files/backup-file.js";
import { FileError } from "../../files/file-error.js";
import { SECOND } from "../../model/limits.js";
import { kubeconfigFlags } from "../flags/kubeconfig.js";
import { flag, parseDuration } from "../flags/parsers.js";
import { serviceFlags } from "../flags/tls.js";
import { answer, FORMATS, jsonOf } from "../output/data.js";
import { indented, print, remark } from "../output/terminal.js";
import { atMost, counted, distance } from "../../phrases/words.js";
import { withClient, type ClientFlags } from "../session.js";

const BACKUP_EXAMPLES = `
  quorate backup quorate-$(date +%F-%H%M).jsonl
  quorate backup - | gzip > quorate.jsonl.gz`;

const RESTORE_EXAMPLES = `
  quorate restore quorate.jsonl --dry-run   Check the file, and that the ledger is not in use
  quorate restore quorate.jsonl

A ledger is in use if the backup was taken from it, if it is over 24 hours old, or if another backup has been
restored to it. A restore that was interrupted can be run again.`;

const MOST_SKIPPED = 20;

export function define(command: Command): void {
  if (command.name() === "backup") {
    command
      .argument("<file>", 'where to write it, or "-" for standard output')
      .addOption(flag("--overwrite", "replace the file if it exists"));
    ofWholeLedger(command, BACKUP_EXAMPLES).action(backUp);
  } else {
    command
      .argument("<file>", 'a backup, or "-" for standard input')
      .addOption(flag("--force", "go ahead even if the ledger is in use"))
      .addOption(flag("--dry-run", "only check the file and the ledger"))
      .addOption(flag("-o, --output <format>", "how to print the answer").choices(FORMATS).default("table"));
    ofWholeLedger(command, RESTORE_EXAMPLES).action(restore);
  }
}

/** These commands have no --cluster, which would suggest that they could keep to one. */
function ofWholeLedger(command: Command, examples: string): Command {
  for (const option of [...serviceFlags(), ...kubeconfigFlags(command)]) command.addOption(option);
  const timeout = flag("--timeout <duration>", "how long to keep trying each call").argParser(parseDuration);
  return command
    .addOption(timeout.default(10 * SECOND, "10s"))
    .addHelpText("after", `\nExamples:${examples}`);
}

async function backUp(file: string, flags: ClientFlags & { readonly overwrite?: boolean }): Promise<void> {
  if (file !== "-") await requireReplaceable(file, flags.overwrite ?? false);
  await withClient({ ...flags, cluster: "" }, async (client) => {
    const { lines, warnings } = await client.backup();
    await remark(...warnings.map((warning) => `warning: ${warning}`));
    if (file === "-") return pipeline(textOf(lines), process.stdout);
    await writeLines(file, lines);
    const countOf = (kind: string) => lines.filter((line) => line.startsWith(`{"kind":"${kind}"`)).length;
    const counts = {
      validators: countOf("validator"),
      quotas: countOf("quota"),
      reservations: countOf("reservation"),
    };
    await print([`Saved ${inWords(counts)} to ${file}.`]);
  });
}

async function restore(
  path: string,
  flags: ClientFlags & { readonly force?: boolean; readonly dryRun?: boolean },
): Promise<void> {
  const { force, dryRun, output } = flags;
  const file = path === "-" ? "<stdin>" : path;
  const lines = await readLines(file, path === "-" ? process.stdin : createReadStream(path));
  await withClient({ ...flags, cluster: "" }, async (client) => {
    const outcome = await client.restore(lines, { force, dryRun }).catch((error: unknown) => {
      if (error instanceof DamagedBackup)
        throw new FileError({ file }, `${error.message}. Nothing was changed.`);
      if (error instanceof QuorateError && error.reason === "LEDGER_IN_USE")
        throw new Error(error.message.replace(/use force$/, "give --force"), { cause: error });
      throw error;
    });
    const taken = `${inWords(outcome)}, saved ${distance(outcome.backupTime)} ago`;
    await answer(output, jsonOf(RestoreResponseSchema, outcome), () => [
      dryRun ? `The backup is whole, and can be restored. It has ${taken}.` : `Restored ${taken}.`,
      ...(outcome.skipped.length > 0 ? ["Left out:"] : []),
      ...indented(atMost(MOST_SKIPPED, outcome.skipped, "other")),
    ]);
  });
}

function inWords(counts: Pick<RestoreResponse, "validators" | "quotas" | "reservations">): string {
  const { validators, quotas, reservations } = counts;
  return `${counted(validators, "validator")}, ${counted(quotas, "quota")} and ${counted(reservations, "reservation")}`;
}
