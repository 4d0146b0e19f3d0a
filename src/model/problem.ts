/** Something that is wrong with an object. The object is still listed, with its problems beside it. */
export interface Problem {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly message: string;
}

/** Why a source cannot read its cluster. */
export interface SourceError {
  readonly message: string;
  /** Retrying will not help until somebody acts, as after a 403. The cluster then turns stale at once. */
  readonly permanent: boolean;
}
