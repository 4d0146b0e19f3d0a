/** Work without side effects that may take long. It yields wherever it may be interrupted. */
export type Work<Result> = Generator<void, Result, void>;

/** For a program that has nobody to give way to. */
export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Like `map`, and may be interrupted after each item. */
export function* mapping<T, U>(items: Iterable<T>, step: (item: T, index: number) => U): Work<U[]> {
  const results: U[] = [];
  for (const item of items) {
    results.push(step(item, results.length));
    yield;
  }
  return results;
}
