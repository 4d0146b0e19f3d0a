export interface Caller {
  readonly identity: string;
  readonly administrator: boolean;
}

/** Without access control, every caller is this one. */
export const ANONYMOUS: Caller = { identity: "anonymous", administrator: true };

/** The owner of the reservations that admission makes. No caller has this identity. */
export const ADMISSION_OWNER = "--webhook-listen";
