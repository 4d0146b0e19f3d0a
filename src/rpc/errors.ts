import { create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { ErrorInfoSchema, type ErrorInfo } from "../gen/google/rpc/error_details_pb.js";
import { Refusal, type Reason } from "../model/refusal.js";
import { printable, shorten } from "../model/text.js";

/** Connect's codes have gRPC's numbers, so this one table serves both transports. */
const CODES: Record<Reason, Code> = {
  INVALID_FIELD: Code.InvalidArgument,
  LIMIT_EXCEEDED: Code.InvalidArgument,
  TOO_MANY: Code.ResourceExhausted,
  TOKEN_MISSING: Code.Unauthenticated,
  TOKEN_INVALID: Code.Unauthenticated,
  TOKEN_EXPIRED: Code.Unauthenticated,
  FORBIDDEN: Code.PermissionDenied,
  ACCESS_CHANGED: Code.OutOfRange,
  HUB_UNAVAILABLE: Code.Unavailable,
  NOT_OWNER: Code.PermissionDenied,
  ADMINISTRATOR_NEEDED: Code.PermissionDenied,
  HOST_NOT_LOCAL: Code.PermissionDenied,
  CLUSTER_NOT_FOUND: Code.NotFound,
  CLUSTER_NOT_CURRENT: Code.Unavailable,
  CLUSTER_NOT_WATCHED: Code.FailedPrecondition,
  LIMITS_NOT_PUBLISHED: Code.FailedPrecondition,
  QUOTA_NOT_FOUND: Code.NotFound,
  QUOTA_PENDING: Code.Unavailable,
  GENERATION_NOT_FOUND: Code.NotFound,
  VALIDATOR_NOT_FOUND: Code.NotFound,
  VALIDATOR_OVERLAPS: Code.AlreadyExists,
  VALIDATOR_FROM_FILE: Code.FailedPrecondition,
  VALIDATOR_NOT_REPORTING: Code.FailedPrecondition,
  REVISION_SUPERSEDED: Code.FailedPrecondition,
  REVISION_NOT_REGISTERED: Code.FailedPrecondition,
  VERDICT_FINAL: Code.FailedPrecondition,
  RESERVATION_NOT_FOUND: Code.NotFound,
  RESERVATION_ID_TAKEN: Code.AlreadyExists,
  RESERVATION_ENDED: Code.FailedPrecondition,
  CURSOR_OUT_OF_RANGE: Code.OutOfRange,
  READER_TOO_SLOW: Code.ResourceExhausted,
  LEDGER_BUSY: Code.ResourceExhausted,
  LEDGER_IN_USE: Code.FailedPrecondition,
  STORE_UNAVAILABLE: Code.Unavailable,
  SHUTTING_DOWN: Code.Unavailable,
};

/** gRPC sends the message twice in its trailers, and clients allow those about 8 KiB. */
const LONGEST_MESSAGE = 600;

export interface Failure {
  readonly code: Code;
  readonly message: string;
  readonly info: ErrorInfo;
}

export function failureOf(error: unknown): Failure {
  const { code, reason, message } =
    error instanceof Refusal
      ? { code: CODES[error.reason], reason: error.reason, message: error.message }
      : {
          code: Code.Internal,
          reason: "INTERNAL",
          message: "this is a bug in Quorate; its log has the details",
        };
  return {
    code,
    message: shorten(printable(message), LONGEST_MESSAGE).toWellFormed(),
    info: create(ErrorInfoSchema, { reason, domain: "quorate.dev" }),
  };
}

/** Such as "NOT_FOUND". */
export function codeNameOf(error: unknown): string {
  return Code[failureOf(error).code].replace(/\B(?=[A-Z])/g, "_").toUpperCase();
}
