import type { DescMessage } from "@bufbuild/protobuf";
import { invalid, messageOf, Refusal } from "../../model/refusal.js";
import type { Work } from "../../model/work.js";
import { decodeBinary } from "../../runtime/decode-binary.js";
import type { AnyRequest } from "../handler.js";
import type { Body } from "../running-call.js";
import { decodeJson } from "./decode-json.js";

/** Left to themselves, both transports answer INTERNAL to bytes that they cannot read. */
export function* decodeRequest(schema: DescMessage, { bytes, format }: Body): Work<AnyRequest> {
  try {
    return yield* format === "json" ? decodeJson(schema, bytes) : decodeBinary(schema, bytes);
  } catch (error) {
    throw error instanceof Refusal ? error : invalid("request", messageOf(error));
  }
}
