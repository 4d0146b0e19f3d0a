// Selectors as kubectl's `-l` writes them: `pool=gpu,zone in (a,b),!spot`.
import { parseSelector, type Requirement, type Selector, type WrittenSelector } from "./selector.js";
import { quote, sortedEntries } from "./text.js";

const WORD = String.raw`[^\s=!(),<>]`;
const TERM = new RegExp(
  String.raw`\s*(?:!\s*(?<absent>${WORD}+)|(?<key>${WORD}+)` +
    String.raw`(?:\s*(?<sign>==?|!=)\s*(?<value>${WORD}*)|\s+(?<word>in|notin)\s*\((?<values>[^()]*)\))?)` +
    String.raw`\s*(?:,(?!\s*$)|$)`,
  "y",
);

export function parseSelectorText(text: string): Selector | { readonly complaint: string } {
  const matchExpressions: Requirement[] = [];
  for (let at = 0; text.slice(at).trim() !== ""; at = TERM.lastIndex) {
    TERM.lastIndex = at;
    const term = TERM.exec(text)?.groups;
    if (!term)
      return { complaint: `cannot read ${quote(text.slice(at))}; write terms like "a=b,c in (d,e),!f"` };
    matchExpressions.push(requirementOf(term));
  }
  const { selector, complaints } = parseSelector({ matchLabels: new Map(), matchExpressions }, "selector");
  const [complaint] = complaints;
  return complaint === undefined ? selector : { complaint: complaint.replace(/^\S+ /, "") };
}

function requirementOf({
  absent,
  key = "",
  sign,
  value = "",
  word,
  values = "",
}: Partial<Record<string, string>>): Requirement {
  if (absent !== undefined) return { key: absent, operator: "DoesNotExist", values: [] };
  if (sign !== undefined) return { key, operator: sign === "!=" ? "NotIn" : "In", values: [value] };
  if (word === undefined) return { key, operator: "Exists", values: [] };
  return {
    key,
    operator: word === "in" ? "In" : "NotIn",
    values: values.split(",").map((each) => each.trim()),
  };
}

/** Empty for a selector that selects everything. */
export function formatSelector({ matchLabels, matchExpressions }: WrittenSelector): string {
  const terms = matchExpressions.map(({ key, operator, values }) => {
    if (operator === "Exists") return key;
    if (operator === "DoesNotExist") return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...sortedEntries(matchLabels).map(([key, value]) => `${key}=${value}`), ...terms].join(",");
}
