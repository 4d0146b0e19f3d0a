/** Names a quota among those that are over one cluster. Usage, shortfalls and surges all refer to it this way. */
export interface QuotaRef {
  readonly quota: string;
}

export function sameQuota(a: QuotaRef, b: QuotaRef): boolean {
  return a.quota === b.quota;
}

/** The reference alone, to be put in another record. */
export function refOf({ quota }: QuotaRef): QuotaRef {
  return { quota };
}
