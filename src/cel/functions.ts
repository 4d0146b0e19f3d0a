import { celEnv, type CelFunc } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { concatenation } from "./lists.js";
import { numberCorrections } from "./numbers.js";
import { quantities } from "./quantities.js";
import { stringCorrections } from "./strings.js";

/** If two overloads have the same signature, the later one wins, so ours replace the library's. */
const all = celEnv({
  funcs: [...strings, ...stringCorrections, ...numberCorrections, concatenation, ...quantities],
}).funcs;

/** All that an expression may call. Timestamps are withheld: the library reads them in the host's time zone. */
export const FUNCTIONS: readonly CelFunc[] = [...all].filter((func) => func.name !== "timestamp");
