/** Why the service refuses. Each is sent as an ErrorInfo's `reason`, so none may be renamed. */
export type Reason =
  | "INVALID_FIELD"
  | "LIMIT_EXCEEDED"
  | "TOO_MANY"
  | "TOKEN_MISSING"
  | "TOKEN_INVALID"
  | "TOKEN_EXPIRED"
  | "FORBIDDEN"
  | "ACCESS_CHANGED"
  | "HUB_UNAVAILABLE"
  | "NOT_OWNER"
  | "ADMINISTRATOR_NEEDED"
  | "HOST_NOT_LOCAL"
  | "CLUSTER_NOT_FOUND"
  | "CLUSTER_NOT_CURRENT"
  | "CLUSTER_NOT_WATCHED"
  | "LIMITS_NOT_PUBLISHED"
  | "QUOTA_NOT_FOUND"
  | "QUOTA_PENDING"
  | "GENERATION_NOT_FOUND"
  | "VALIDATOR_NOT_FOUND"
  | "VALIDATOR_OVERLAPS"
  | "VALIDATOR_FROM_FILE"
  | "VALIDATOR_NOT_REPORTING"
  | "REVISION_SUPERSEDED"
  | "REVISION_NOT_REGISTERED"
  | "VERDICT_FINAL"
  | "RESERVATION_NOT_FOUND"
  | "RESERVATION_ID_TAKEN"
  | "RESERVATION_ENDED"
  | "CURSOR_OUT_OF_RANGE"
  | "READER_TOO_SLOW"
  | "LEDGER_BUSY"
  | "LEDGER_IN_USE"
  | "STORE_UNAVAILABLE"
  | "SHUTTING_DOWN";

/** An expected failure, whose message names the cause and the remedy. Any other error is a bug. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly reason: Reason,
    message: string,
  ) {
    super(message);
  }
}

export function invalid(field: string, complaint: string): Refusal {
  return new Refusal("INVALID_FIELD", `${field}: ${complaint}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `step`. If it throws, the error reads "COMPLAINT (the original message)". */
export function orComplain<T>(complaint: string, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    throw new Error(`${complaint} (${messageOf(cause)})`, { cause });
  }
}
