import { fromJson, type JsonValue } from "@bufbuild/protobuf";
import { ValidatorSchema, type Validator } from "../gen/quorate/v1/validator_pb.js";
import { isJsonObject } from "../kube/fields.js";
import { messageOf } from "../model/refusal.js";
import { overlap } from "../model/scope.js";
import { quote } from "../model/text.js";
import type { ValidatorSpec } from "../quota/validity/validators.js";
import { parseValidator } from "../rpc/wire/validators.js";
import { readItems } from "../files/documents.js";
import { FileError } from "../files/file-error.js";

export interface FileValidator {
  readonly message: Validator;
  readonly spec: ValidatorSpec;
  readonly line: number;
}

/** Reads a list of the API's `Validator`, or one to a document. Throws FileError. */
export function readValidators(bytes: Uint8Array, file: string, defaultScope = "*"): FileValidator[] {
  const read: FileValidator[] = [];
  for (const [entry, line] of readItems(bytes, file, "validators")) {
    try {
      const message = fromJson(ValidatorSchema, asJson(entry));
      message.cluster ||= defaultScope;
      const spec = parseValidator("validator", message);
      const other = read.find((each) => each.spec.name === spec.name && overlap(each.spec.scope, spec.scope));
      if (other) throw new Error(`validator ${quote(spec.name)} is on line ${other.line} too; rename one`);
      read.push({ message, spec, line });
    } catch (error) {
      throw new FileError({ file, line }, messageOf(error));
    }
  }
  return read;
}

/** Files are read as text throughout, and protobuf's JSON takes text for everything but a boolean. */
function asJson(entry: unknown): JsonValue {
  if (!isJsonObject(entry))
    throw new Error("a validator must be a map with a name, such as `- name: karpenter`");
  const convert = (key: string, value: unknown) => {
    const isSwitch =
      /^(may_?revoke|fleet_?quotas)$/i.test(key) &&
      typeof value === "string" &&
      /^(true|false)$/i.test(value);
    if (isSwitch) return value.toLowerCase() === "true";
    return key === "reporting" ? (value ?? {}) : value;
  };
  return Object.fromEntries(
    Object.entries(entry).map(([key, value]) => [key, convert(key, value)]),
  ) as JsonValue;
}
