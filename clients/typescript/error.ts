import { fromBinary } from "@bufbuild/protobuf";
import { anyUnpack } from "@bufbuild/protobuf/wkt";
import { status, type StatusObject } from "@grpc/grpc-js";
import { ErrorInfoSchema } from "../../src/gen/google/rpc/error_details_pb.js";
import { StatusSchema } from "../../src/gen/google/rpc/status_pb.js";
import type { Channel } from "./replicas.js";
import { tlsErrorIn, type TlsFault } from "./tls.js";

/** A gRPC status code by its name, such as "NOT_FOUND". */
export type Code = keyof typeof status;

export class QuorateError extends Error {
  override readonly name = "QuorateError";

  constructor(
    readonly code: Code,
    /** Stable, such as "RESERVATION_ID_TAKEN". Empty when it was not the service that answered. */
    readonly reason: string,
    message: string,
    /** Set when TLS seems to be why the service could not be reached. */
    readonly tlsFault?: TlsFault,
  ) {
    super(message);
  }

  /** Whether the service could not be reached, or did not answer in time. */
  get unanswered(): boolean {
    // grpc-js reports a connection that breaks in mid-call as CANCELLED or INTERNAL.
    return (
      this.reason === "" && ["UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "INTERNAL"].includes(this.code)
    );
  }

  /** Whether the error may be this one replica's alone, so that it is worth trying another at once. */
  get ofReplica(): boolean {
    return this.unanswered || ["SHUTTING_DOWN", "STORE_UNAVAILABLE", "HUB_UNAVAILABLE"].includes(this.reason);
  }

  /** Whether the same call may well succeed later. */
  get transient(): boolean {
    return (
      this.unanswered ||
      this.code === "UNAVAILABLE" ||
      this.reason === "TOKEN_EXPIRED" ||
      // The service is busy. Without a reason the message is too large, and TOO_MANY is a limit on what is stored.
      (this.code === "RESOURCE_EXHAUSTED" && !["", "TOO_MANY"].includes(this.reason))
    );
  }
}

export function errorOf(
  { code, details, metadata }: StatusObject,
  { address, secure }: Channel,
): QuorateError {
  const [bytes] = metadata.get("grpc-status-details-bin");
  const packed = bytes instanceof Buffer ? fromBinary(StatusSchema, bytes).details : [];
  const reason = packed.map((any) => anyUnpack(any, ErrorInfoSchema)?.reason).find(Boolean) ?? "";
  const error = new QuorateError(
    status[code] as Code,
    reason,
    reason === "" ? `${address}: ${details}` : details,
  );
  if (!error.unanswered) return error;
  const tls = tlsErrorIn(details, secure);
  return noAnswer(error.code, address, tls?.cause ?? causeOf(code, details), tls?.fault);
}

export function noAnswer(code: Code, address: string, cause: string, fault?: TlsFault): QuorateError {
  return new QuorateError(code, "", `no answer from ${address} (${cause})`, fault);
}

/** Joins the errors of several replicas that did not answer. */
export function together(code: Code, errors: readonly QuorateError[]): QuorateError {
  const message = errors.map((each) => each.message).join("; ");
  return new QuorateError(code, "", message, errors.find((each) => each.tlsFault)?.tlsFault);
}

/** grpc-js wraps the few words that matter in a line of its own state. */
function causeOf(code: status, details: string): string {
  if (code === status.DEADLINE_EXCEEDED) return "timed out";
  if (code === status.CANCELLED) return "the connection broke";
  if (details.includes("ECONNREFUSED")) return "connection refused";
  return details.replace(/^No connection established\. Last error: (Error: )?|\.? Resolution note:.*$/gs, "");
}

export function hasReason(error: unknown, ...reasons: string[]): boolean {
  return error instanceof QuorateError && reasons.includes(error.reason);
}

export function isTransient(error: unknown): error is QuorateError {
  return error instanceof QuorateError && error.transient;
}
