import { equal } from "../../model/equal.js";
import { SECOND } from "../../model/limits.js";
import type { Log } from "../../model/log.js";
import { messageOf } from "../../model/refusal.js";
import { KINDS } from "../../quota/observed.js";
import type { FileError } from "../files/file-error.js";
import type { Snapshot } from "../files/follow.js";
import type { Mirror } from "../mirror.js";
import { withoutDuplicates, type ManifestsByFile } from "./duplicates.js";
import type { Manifest } from "./objects.js";

const CONFIRM_EVERY = 5 * SECOND;
const MOST_PROBLEMS = 20;

/** Tells the ledger what each snapshot of the files means, as far as it has not been told. */
export class Publisher {
  private contents: ManifestsByFile = new Map();
  private inForce = withoutDuplicates(new Map(), new Map());
  private committed: ManifestsByFile | undefined;
  private reported: { readonly messages: readonly string[]; readonly time: number } | undefined;
  private logged = new Set<string>();
  private mirror: Mirror | undefined;
  private started = false;
  private failing = false;

  constructor(private readonly log: Log) {}

  /** Throws only the first time, when there is nothing good to fall back on. */
  async publish(snapshot: Snapshot<readonly Manifest[]>, mirror: Mirror | undefined): Promise<void> {
    const { contents, errors: ofFiles, lost, age } = snapshot;
    if (!sameContents(contents, this.contents))
      this.inForce = withoutDuplicates(contents, this.inForce.files);
    this.contents = contents;

    const errors = [...ofFiles, ...this.inForce.errors];
    if (!this.started && errors[0]) throw errors[0];
    this.started = true;
    this.logNew(errors);

    if (mirror !== this.mirror) this.committed = this.reported = undefined;
    this.mirror = mirror;
    if (!mirror) return;
    try {
      const time = mirror.now() - Math.ceil(age);
      await this.commit(mirror, this.inForce.files);
      await this.report(mirror, time, errors, lost);
      this.failing = false;
    } catch (error) {
      if (!this.failing)
        this.log.error({ cause: messageOf(error) }, "cannot commit the manifests; trying again");
      this.failing = true;
      this.committed = this.reported = undefined;
    }
  }

  private async commit(mirror: Mirror, files: ManifestsByFile): Promise<void> {
    if (files === this.committed) return;
    const objects = [...files.values()].flat().map((manifest) => manifest.object);
    await mirror.replace(KINDS, objects);
    this.committed = files;
    this.log.info({ files: files.size, objects: objects.length }, "read the manifests");
  }

  private async report(
    mirror: Mirror,
    time: number,
    errors: readonly FileError[],
    lost: FileError | undefined,
  ): Promise<void> {
    const messages = errors.map((error) => error.message);
    const { reported } = this;
    if (reported && equal(messages, reported.messages) && time - reported.time < CONFIRM_EVERY) return;

    const problems = messages.slice(0, MOST_PROBLEMS).map((message) => ({ reason: "BadManifest", message }));
    if (lost) await mirror.doubt({ message: lost.message, blind: true });
    else await mirror.confirm(time, problems);
    this.reported = { messages, time };
  }

  private logNew(errors: readonly FileError[]): void {
    for (const { file, line, message } of errors) {
      if (!this.logged.has(message))
        this.log.error({ file, line }, `${message} (the last good content stays in force)`);
    }
    this.logged = new Set(errors.map((error) => error.message));
  }
}

function sameContents(a: ManifestsByFile, b: ManifestsByFile): boolean {
  return a.size === b.size && [...a].every(([file, manifests]) => manifests === b.get(file));
}
