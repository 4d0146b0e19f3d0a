// The limit on how much work CEL expressions may do.
/** A few milliseconds' worth. Changing this or any price can change a verdict. */
const STEPS = 100_000;

export const OVER_BUDGET = `the budget of ${STEPS} steps is spent`;

/** Counts steps and not time, so that every replica stops an expression at the same place. */
export class Budget {
  private left = STEPS;

  get spent(): number {
    return Math.min(STEPS, STEPS - this.left);
  }

  get exhausted(): boolean {
    return this.left < 0;
  }

  /** Pays for work before it is done. Once this has thrown, it always does. */
  spend(steps: number): void {
    this.left -= steps;
    if (this.exhausted) throw new Error(OVER_BUDGET);
  }
}
