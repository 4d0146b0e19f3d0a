import { fromBinary, fromJsonString, type DescMessage } from "@bufbuild/protobuf";
import { invalid, messageOf } from "../../model/refusal.js";
import type { AnyRequest } from "../handler.js";

/** Left to themselves, both transports answer INTERNAL to bytes that they cannot read. */
export function decodeRequest(schema: DescMessage, bytes: Uint8Array, format: "binary" | "json"): AnyRequest {
  try {
    return format === "json"
      ? fromJsonString(schema, new TextDecoder().decode(bytes))
      : fromBinary(schema, bytes);
  } catch (error) {
    throw invalid("request", messageOf(error));
  }
}
