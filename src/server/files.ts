// The files of `--validators`, `--instance-types` and `--prices`.
import type { Term } from "../ledger/lease.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Log } from "../runtime/logging.js";
import { setCatalogue } from "../quota/counting/catalogue.js";
import type { InstanceType } from "../quota/counting/instance-types.js";
import { setPrices, type PriceList } from "../quota/prices/price-list.js";
import { setFileValidators } from "../quota/validity/registry.js";
import { FILE_OWNER } from "../quota/validity/validators.js";
import { readCatalogue } from "./catalogue-file.js";
import { readPrices } from "./prices-file.js";
import { readValidators, type FileValidator } from "./validators-file.js";
import { CommittedFile, type FileKind } from "./committed-file.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";

const VALIDATORS: FileKind<FileValidator> = {
  subject: "validators",
  actor: FILE_OWNER,
  parse: readValidators,
  command: (validators) => setFileValidators(validators.map(({ spec }) => spec)),
};

const CATALOGUE: FileKind<InstanceType> = {
  subject: "instance types",
  actor: "--instance-types",
  parse: readCatalogue,
  command: setCatalogue,
};

const PRICES: FileKind<PriceList> = {
  subject: "prices",
  actor: "--prices",
  parse: async (bytes, file) => [await readPrices(bytes, file)],
  command([list, ...others]) {
    if (others.length > 0) throw new Error("the folder has several price lists; keep one");
    return setPrices(list);
  },
};

/** Gives what a lease holder calls to commit them. */
export async function followFiles(
  settings: Settings,
  ledger: Ledger,
  parts: Parts,
  log: Log,
): Promise<(term: Term) => Promise<void>> {
  async function open<Item>(kind: FileKind<Item>, path: string | undefined) {
    const file = new CommittedFile(kind, ledger, log);
    const following = path === undefined ? undefined : await file.follow(path);
    parts.add(() => following?.stop());
    return file;
  }
  const files = [
    await open(VALIDATORS, settings.validators),
    await open(CATALOGUE, settings.instanceTypes),
    await open(PRICES, settings.prices),
  ];
  return async (term) => {
    for (const file of files) await file.commitDuring(term);
  };
}
