import type { YAMLException } from "js-yaml";
import { FileError } from "./file-error.js";

type Mistake = readonly [sign: RegExp, hint: string];

/** Common mistakes that the parser reports on a later line, or with a message that does not point to them. */
const MISTAKES: readonly Mistake[] = [
  [/^```/, "has a Markdown code fence"],
  [/^(<{7}|>{7}) /, "has a merge conflict marker"],
  [/^\s*\{\{/, "has a template that is not rendered"],
  [/[\u00a0\u2000-\u200b\u202f\u3000]/, "has a no-break or other special space"],
  [/^[\s-]*[\w./-]+[:\uff1a][^\s/]/, 'needs ": ", with the space, after its key'],
];
const YAML_MISTAKES: readonly Mistake[] = [...MISTAKES, [/^ *\t/, "is indented with a tab"]];
const JSON_MISTAKES: readonly Mistake[] = [
  [/(^|\s)\/[/*]/, "has a comment, which JSON does not allow"],
  ...MISTAKES,
];

/** How many lines above the parser's error to look for one of those mistakes. */
const REACH = 3;

/** Never quotes the file: it may contain a Secret, and anyone who can read the cluster sees this message. */
export function explain({ reason, mark }: YAMLException, file: string, json: boolean): FileError {
  const complaint = `is not valid ${json ? "JSON" : "YAML"}: ${reason}`;
  if (!mark) return new FileError({ file }, complaint);

  const line = mark.line + 1;
  const lines = mark.buffer.split("\n", line);
  for (let near = line; near >= Math.max(1, line - REACH); near--) {
    const [, hint] =
      (json ? JSON_MISTAKES : YAML_MISTAKES).find(([sign]) => sign.test(lines[near - 1] ?? "")) ?? [];
    if (hint) return new FileError({ file, line }, `${complaint} (line ${near} ${hint})`);
  }
  return new FileError({ file, line }, complaint);
}
