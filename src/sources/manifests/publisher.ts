import { equal } from "../../model/equal.js";
import { SECOND } from "../../model/limits.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import { HUB, type ClusterId } from "../../quota/clusters/clusters.js";
import type { FileError } from "../../files/file-error.js";
import type { Snapshot } from "../../files/follow.js";
import type { FleetMirror } from "../fleet-mirror.js";
import { commitFiles, type Served } from "./commit.js";
import { withoutDuplicates, type ManifestsByFile } from "./duplicates.js";
import { memberOf, type Placed } from "./layout.js";

const CONFIRM_EVERY = 5 * SECOND;
const MOST_PROBLEMS = 20;

/** Commits each snapshot of the files to the ledger, skipping what has not changed. */
export class Publisher {
  private contents: ManifestsByFile = new Map();
  private inForce = withoutDuplicates(new Map(), new Map());
  private committed: (Served & { readonly files: ManifestsByFile }) | undefined;
  private reported: { readonly messages: readonly string[]; readonly time: number } | undefined;
  private logged = new Set<string>();
  private mirror: FleetMirror | undefined;
  private started = false;
  private readonly commitErrors: LogOnce;

  constructor(
    private readonly root: string,
    private readonly log: Log,
  ) {
    this.commitErrors = new LogOnce(log, "error");
  }

  /** Throws only the first time, when there is nothing good to fall back on. */
  async publish(snapshot: Snapshot<readonly Placed[]>, mirror: FleetMirror | undefined): Promise<void> {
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
      await this.report(mirror, await this.commit(mirror, this.inForce.files), time, errors, lost);
      this.commitErrors.reset();
    } catch (error) {
      this.commitErrors.write({ cause: messageOf(error) }, "cannot commit the manifests; trying again");
      this.committed = this.reported = undefined;
    }
  }

  private async commit(mirror: FleetMirror, files: ManifestsByFile): Promise<Served> {
    if (files === this.committed?.files) return this.committed;
    const manifests = [...files.values()].flat();
    const served = await commitFiles(
      mirror,
      new Set(Array.from(files.keys(), (file) => memberOf(this.root, file))),
      manifests,
    );
    this.committed = { ...served, files };
    // A cluster that is new waits for its first confirmation.
    this.reported = undefined;
    this.log.info({ files: files.size, objects: manifests.length }, "read the manifests");
    for (const { message } of served.problems) this.log.warn({}, message);
    return served;
  }

  private async report(
    mirror: FleetMirror,
    { clusters, problems }: Served,
    time: number,
    errors: readonly FileError[],
    lost: FileError | undefined,
  ): Promise<void> {
    const messages = errors.map((error) => error.message);
    const { reported } = this;
    if (reported && equal(messages, reported.messages) && time - reported.time < CONFIRM_EVERY) return;

    const clusterOf = ({ file }: FileError) => clusters.get(memberOf(this.root, file)) ?? HUB;
    const problemsOf = (id: ClusterId) => {
      const bad = errors
        .filter((error) => clusterOf(error) === id)
        .map(({ message }) => ({ reason: "BadManifest", message }));
      return [...bad, ...(id === HUB ? problems : [])].slice(0, MOST_PROBLEMS);
    };
    const tell = (id: ClusterId) =>
      lost
        ? mirror.cluster(id).reportError({ message: lost.message, permanent: true })
        : mirror.cluster(id).confirm(time, problemsOf(id));
    const members = [...new Set(clusters.values())].filter((id) => id !== HUB);
    const seen = new Map(members.map((id) => [id, { time, problems: problemsOf(id) }]));
    // The hub is first, and so is confirmed before the members whose machines are on it.
    const [, others] = await Promise.all([tell(HUB), lost ? members : mirror.confirmMembers(seen, time)]);
    await Promise.all(others.map(tell));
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
