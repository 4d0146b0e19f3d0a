// Protobuf drops a field that it does not know, so a misspelt `dryRun` would really reserve.
import type { DescField, DescMessage } from "@bufbuild/protobuf";

const warnedOf = new Set<string>();

/** Checks the names in a request, at every depth. */
export function checkFields(schema: DescMessage, message: unknown): void {
  if (!isObject(message)) return;
  for (const [name, value] of Object.entries(message)) {
    const member = schema.members.find(({ localName }) => localName === name);
    if (member?.kind === "field") checkValue(member, value);
    else if (member) checkChoice(`${schema.name}.${name}`, member.fields, value);
    // $typeName and $unknown are protobuf's own.
    else if (!name.startsWith("$"))
      reportUnknown(`${schema.name} has no field`, name, namesOf(schema.members), adviceOn(schema, name));
  }
}

/** The same for options, where a misspelt `tls` would mean plaintext. `known` has every one of them. */
export function checkOptions<Options extends object>(
  owner: string,
  options: Options,
  known: NoInfer<Record<keyof Options, true>>,
): void {
  for (const name of Object.keys(options))
    if (!Object.hasOwn(known, name)) reportUnknown(`${owner} has no option`, name, Object.keys(known));
}

function checkValue(field: DescField, value: unknown): void {
  if (!field.message || !isObject(value)) return;
  const messages = field.fieldKind === "message" ? [value] : Object.values(value);
  for (const each of messages) checkFields(field.message, each);
}

function checkChoice(oneof: string, cases: readonly DescField[], choice: unknown): void {
  if (!isObject(choice)) return;
  checkOptions(oneof, choice as { case?: unknown; value?: unknown }, { case: true, value: true });
  const chosen = cases.find(({ localName }) => localName === choice.case);
  if (chosen) checkValue(chosen, choice.value);
  else if (typeof choice.case === "string")
    reportUnknown(`${oneof} has no case`, choice.case, namesOf(cases));
}

/** In JSON a oneof's cases are fields of the message, so people write them that way here too. */
function adviceOn({ fields }: DescMessage, name: string): string {
  const field = fields.find(({ localName }) => folded(localName) === folded(name));
  return field?.oneof ? `; write ${field.oneof.localName}: { case: "${field.localName}", value }` : "";
}

/** Only a near miss is refused, because a program may well pass on an object that has fields of its own. */
function reportUnknown(lack: string, name: string, known: readonly string[], advice = ""): void {
  const complaint = `${lack} ${JSON.stringify(name)}`;
  const meant = known.find((each) => folded(each) === folded(name));
  if (meant !== undefined) throw new TypeError(`${complaint}; write "${meant}"`);
  if (warnedOf.has(complaint)) return;
  warnedOf.add(complaint);
  process.emitWarning(`${complaint}, so it is ignored${advice}`, "QuorateWarning");
}

function folded(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}

function namesOf(members: readonly { localName: string }[]): string[] {
  return members.map(({ localName }) => localName);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
