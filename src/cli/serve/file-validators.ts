import type { Term } from "../../ledger/lease.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Log } from "../../model/log.js";
import { messageOf } from "../../model/refusal.js";
import { setFileValidators } from "../../quota/registry.js";
import { FILE_OWNER } from "../../quota/validators.js";
import { follow, type Following } from "../../sources/files/follow.js";
import { readValidators, type FileValidator } from "../validators-file.js";

type Files = readonly (readonly FileValidator[])[];

/**
 * Keeps the validators of `--validators` registered. Every replica follows its file, and only the lease
 * holder's counts, so they do not flap while a rollout has replicas with different ones.
 */
export class FileValidators {
  /** The last content that was fit to be registered. */
  #files: Files = [];
  #registered: Files | undefined;
  #term: Term | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly log: Log,
  ) {}

  /** A bad file fails the start; later, its last good content stands. */
  follow(path: string): Promise<Following> {
    let logged: string | undefined;
    return follow({
      path,
      parse: readValidators,
      onSnapshot: async ({ contents, errors }) => {
        let trouble = errors[0]?.message ?? "";
        try {
          await this.#adopt([...contents.values()]);
        } catch (error) {
          trouble = `${path}: ${messageOf(error)}`;
          if (logged === undefined) throw new Error(trouble, { cause: error });
        }
        if (trouble !== "" && trouble !== logged)
          this.log.error({}, `${trouble}; the validators stay as they were`);
        logged = trouble;
      },
    });
  }

  /** Resolves once they are registered. Later changes follow, until the term is over. */
  async registerDuring(term: Term): Promise<void> {
    this.#term = term;
    this.#registered = undefined;
    await this.#register();
  }

  async #adopt(files: Files): Promise<void> {
    if (files.length !== this.#files.length || files.some((file, index) => file !== this.#files[index])) {
      this.ledger.preview(commandFor(files));
      this.#files = files;
    }
    await this.#register();
  }

  async #register(): Promise<void> {
    const [files, term] = [this.#files, this.#term];
    if (!term || term.signal.aborted || files === this.#registered) return;
    await term.submit(commandFor(files), FILE_OWNER);
    this.#registered = files;
  }
}

function commandFor(files: Files) {
  return setFileValidators(files.flat().map(({ spec }) => spec));
}
