/** Something that is wrong with an object, which stays visible all the same. */
export interface Problem {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly message: string;
}
