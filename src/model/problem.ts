/** Something that is wrong with an object. The object is still listed, with its problems beside it. */
export interface Problem {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly message: string;
}
