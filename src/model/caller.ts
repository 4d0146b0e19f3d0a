/** Who is asking. */
export interface Caller {
  readonly identity: string;
  readonly administrator: boolean;
}

/** Without access control, every caller is this one. */
export const ANONYMOUS: Caller = { identity: "anonymous", administrator: true };
