/** The name under which the API server records the fields that we set. */
export const FIELD_MANAGER = "quorate";
