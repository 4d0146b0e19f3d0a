import type { QuorateError } from "./error.js";

const FIRST_MS = 50;
const LONGEST_MS = 2000;

/** Waits that grow, with jitter so that clients which failed together do not return together. */
export class BackOff {
  #rounds = 0;
  #replicasTried = 0;

  constructor(private readonly replicas: number) {}

  /** Zero while another replica, which may do better, is still to be tried. */
  next(error?: QuorateError): number {
    if (error?.ofReplica && ++this.#replicasTried < this.replicas) return 0;
    this.#replicasTried = 0;
    return Math.min(FIRST_MS * 2 ** this.#rounds++, LONGEST_MS) * (0.5 + Math.random() / 2);
  }

  reset(): void {
    this.#rounds = 0;
    this.#replicasTried = 0;
  }
}
