/** The wait before each retry. It doubles, with jitter, so that callers who failed together do not retry together. */
export class BackOff {
  private failures = 0;

  constructor(private readonly timings: { readonly firstRetry: number; readonly longestRetry: number }) {}

  next(): number {
    const { firstRetry, longestRetry } = this.timings;
    const ceiling = Math.min(longestRetry, firstRetry * 2 ** this.failures++);
    return (ceiling * (1 + Math.random())) / 2;
  }

  reset(): void {
    this.failures = 0;
  }
}
