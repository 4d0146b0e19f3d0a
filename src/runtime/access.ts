// What access control asks of whoever knows the callers.

/** A verb on one of our made-up resources in the group quorate.dev, or a path that may be fetched. */
export type Right =
  | {
      readonly verb: "get" | "list" | "update" | "create" | "delete";
      readonly resource: "inventories" | "validators" | "reservations" | "backups" | "bypasses";
      /** Empty for cluster-wide. */
      readonly namespace: string;
      readonly name?: string;
    }
  | { readonly verb: "get"; readonly path: string };

export interface Principal {
  readonly identity: string;
  may(right: Right): Promise<boolean>;
}

/** Both it and its principals throw a Refusal when they cannot find out. */
export interface Authority {
  /** Undefined for a token that is not valid. */
  identify(token: string): Promise<Principal | undefined>;
}
