import type { Ledger } from "../../ledger/ledger.js";
import type { Log } from "../../model/log.js";
import { messageOf } from "../../model/refusal.js";
import { setFileValidators } from "../../quota/registry.js";
import { FILE_OWNER } from "../../quota/validators.js";
import { follow, type Following } from "../../sources/files/follow.js";
import { readValidators, type FileValidator } from "../validators-file.js";

/** Keeps the file's validators registered. A bad file fails the start; later, its last good content stands. */
export async function followValidators(
  path: string | undefined,
  ledger: Ledger,
  log: Log,
): Promise<Following> {
  if (path === undefined) return { stop: () => Promise.resolve() };

  let registered: FileValidator[][] | undefined;
  let logged = "";
  return follow({
    path,
    parse: readValidators,
    async onSnapshot({ contents, errors }) {
      const files = [...contents.values()];
      let trouble = errors[0]?.message ?? "";
      try {
        if (
          files.length !== registered?.length ||
          files.some((file, index) => file !== registered?.[index])
        ) {
          await ledger.submit(setFileValidators(files.flat().map(({ spec }) => spec)), FILE_OWNER);
          registered = files;
        }
      } catch (error) {
        trouble = `${path}: ${messageOf(error)}`;
        if (!registered) throw new Error(trouble, { cause: error });
      }
      if (trouble !== "" && trouble !== logged) log.error({}, `${trouble}; the validators stay as they were`);
      logged = trouble;
    },
  });
}
