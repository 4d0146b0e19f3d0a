// Parses CEL source text, working around the parser's weak spots.
import { parse } from "@bufbuild/cel";
import { quote } from "../model/text.js";

export type Expr = ReturnType<typeof parse>["expr"];

const MOST_BRACKETS = 32;

const RAW_STRING = /[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')/;
const STRING = /"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'/;
const GAP = /(?:[\t\n\f\r ]|\/\/[^\r\n]*)+/;
const BRACKET = /[()[\]{}]/;
const TOKEN = new RegExp([RAW_STRING, STRING, GAP, BRACKET].map(({ source }) => source).join("|"), "g");

/** Throws if the text is not CEL. */
export function parseSource(source: string): Expr {
  const text = tidy(source);
  if (text === "") throw new Error("the expression is empty");
  try {
    return parse(text).expr;
  } catch (error) {
    if (!isSyntaxError(error)) throw error;
    // `tidy` has changed the lines and columns, so quote the text at the error instead.
    const rest = text.slice(error.location.start.offset);
    throw new Error(`syntax error at ${rest ? quote(rest.slice(0, 40)) : "the end"}: ${error.rawMessage}`);
  }
}

/**
 * Bounds nesting, and makes each gap one space. The parser recurses at every bracket, takes quadratic
 * time over white space, and fails on two comments in a row.
 */
function tidy(source: string): string {
  let depth = 0;
  const text = source.replace(TOKEN, (token) => {
    if ("([{".includes(token)) depth++;
    if (")]}".includes(token)) depth--;
    if (depth > MOST_BRACKETS) throw new Error(`brackets are nested more than ${MOST_BRACKETS} deep`);
    return /^[\s/]/.test(token) ? " " : token;
  });
  return text.trim();
}

function isSyntaxError(
  error: unknown,
): error is { rawMessage: string; location: { start: { offset: number } } } {
  return error instanceof Error && "rawMessage" in error && "location" in error;
}
