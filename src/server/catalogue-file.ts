// The catalogue's file format.
import { Field } from "../kube/fields.js";
import { projectResources } from "../kube/machine.js";
import { checkLabelValue, checkQualifiedName, HOURLY_COST, SET_AT_LAUNCH } from "../model/names.js";
import { amountOf, formatResources, NODES, type Resources } from "../model/resources.js";
import { quote, sortedEntries } from "../model/text.js";
import { isSetByType, type InstanceType } from "../quota/counting/instance-types.js";
import { readItems } from "../files/documents.js";
import { FileError } from "../files/file-error.js";

/** Reads a list of types, or one to a document. Throws FileError. */
export function readCatalogue(bytes: Uint8Array, file: string): InstanceType[] {
  const lines = new Map<string, number>();
  return readItems(bytes, file, "instance types").map(([item, line]) => {
    const entry = new Field(item);
    const type = parseType(entry);
    const other = lines.get(type.name);
    if (other !== undefined) entry.complain(`it is on line ${other} too; keep one`);
    const [complaint] = entry.complaints;
    if (complaint !== undefined)
      throw new FileError(
        { file, line },
        `instance type${type.name && ` ${quote(type.name)}`}: ${complaint}`,
      );
    lines.set(type.name, line);
    return type;
  });
}

/** What is wrong is left in the entry's complaints. */
function parseType(entry: Field): InstanceType {
  entry.only("name", "capacity", "labels");
  const name = entry.at("name").text();
  const check = (key: string, complaint: string | undefined) =>
    complaint && entry.at(key).complain(complaint);
  check("name", name === "" ? "is required" : checkLabelValue(name));

  const capacity = projectResources(entry.at("capacity"));
  for (const resource of capacity.keys())
    check(
      "capacity",
      resource === NODES ? 'leave out "nodes"; a machine is one' : checkQualifiedName(resource),
    );
  if (!entry.at("capacity").at(HOURLY_COST).missing)
    check("capacity", `leave out ${quote(HOURLY_COST)}; a type's price belongs in the file of --prices`);
  if (!isSized(capacity)) check("capacity", 'needs "cpu" and "memory", since what is left out costs nothing');

  const labels = entry.at("labels").textMap();
  for (const [key, value] of labels) {
    check("labels", checkQualifiedName(key) ?? checkLabelValue(value));
    if (SET_AT_LAUNCH.includes(key) && !isSetByType(key))
      check("labels", `leave out ${quote(key)}, which each launch decides`);
  }
  return { name, capacity, labels };
}

export function isSized(capacity: Resources): boolean {
  return amountOf(capacity, "cpu") > 0n && amountOf(capacity, "memory") > 0n;
}

/** As an entry of the file. */
export function showType({ name, capacity, labels }: InstanceType) {
  const amounts = sortedEntries(capacity).filter(([, amount]) => amount > 0n);
  return { name, capacity: formatResources(amounts), labels: Object.fromEntries(sortedEntries(labels)) };
}
