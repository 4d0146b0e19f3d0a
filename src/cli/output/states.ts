// States that are shown in colour.
import { Validity, type Problem } from "../../../clients/typescript/index.js";
import { NONE, word } from "../../phrases/words.js";
import { styled, type Span } from "./terminal.js";

export function reasons(problems: readonly Problem[]): Span {
  return problems.length > 0 ? styled("yellow", problems.map(({ reason }) => reason).join(",")) : NONE;
}

export function validity(value: Validity): Span {
  const style = value === Validity.VALID ? "green" : value === Validity.INVALID ? "red" : "yellow";
  return styled(style, word(Validity, value));
}
