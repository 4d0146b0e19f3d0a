import type { Term } from "../ledger/lease.js";
import type { Ledger } from "../ledger/ledger.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import { giveWay } from "../runtime/waiting.js";
import type { Command } from "../model/records.js";
import { messageOf } from "../model/refusal.js";
import { follow, type Following } from "../files/follow.js";
import type { Parse } from "../files/readings.js";

export interface FileKind<Item> {
  /** What the file lists, in the plural. */
  readonly subject: string;
  readonly actor: string;
  readonly parse: Parse<readonly Item[]>;
  /** Takes the items as all that there are. */
  readonly command: (items: readonly Item[]) => Command<unknown>;
}

type Files<Item> = readonly (readonly Item[])[];

/**
 * Keeps the ledger equal to a file, or empty of its kind if none is followed. Every replica follows its file,
 * and only the lease holder's counts, so nothing flaps while a rollout has replicas with different ones.
 */
export class CommittedFile<Item> {
  /** The last content that was fit to be committed. */
  #files: Files<Item> = [];
  #committed: Files<Item> | undefined;
  #term: Term | undefined;

  constructor(
    private readonly kind: FileKind<Item>,
    private readonly ledger: Ledger,
    private readonly log: Log,
  ) {}

  /** A bad file fails the start; later, its last good content stands. */
  follow(path: string): Promise<Following> {
    const logOnce = new LogOnce(this.log, "error");
    let hasStarted = false;
    return follow({
      path,
      parse: this.kind.parse,
      onSnapshot: async ({ contents, errors }) => {
        let message = errors[0]?.message ?? "";
        try {
          await this.#adopt([...contents.values()], hasStarted);
        } catch (error) {
          message = `${path}: ${messageOf(error)}`;
          if (!hasStarted) throw new Error(message, { cause: error });
        }
        hasStarted = true;
        if (message === "") logOnce.reset();
        else logOnce.write({}, `${message}; the ${this.kind.subject} stay as they were`);
      },
    });
  }

  /** Resolves once it is committed. Later changes follow, until the term is over. */
  async commitDuring(term: Term): Promise<void> {
    this.#term = term;
    this.#committed = undefined;
    await this.#commit();
  }

  async #adopt(files: Files<Item>, isServing: boolean): Promise<void> {
    if (files.length !== this.#files.length || files.some((file, index) => file !== this.#files[index])) {
      if (isServing) await giveWay();
      this.ledger.preview(this.kind.command(files.flat()));
      this.#files = files;
      if (isServing) await giveWay();
    }
    await this.#commit();
  }

  async #commit(): Promise<void> {
    const [files, term] = [this.#files, this.#term];
    if (!term || term.signal.aborted || files === this.#committed) return;
    await term.submit(this.kind.command(files.flat()), this.kind.actor);
    this.#committed = files;
  }
}
