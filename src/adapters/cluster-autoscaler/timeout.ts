// The autoscaler gives each call a deadline, and nothing that a plug-in adds may use it up.
import type { Deadline } from "@grpc/grpc-js";
import { SECOND } from "../../model/limits.js";

/** The longest that any one step may take, and the time for a step that no caller waits for. */
export const STEP = 5 * SECOND;

/** How long the next step may take, in milliseconds. */
export type Timeout = () => number;

/** Each step gets a third of the time that is left, so some always remains for the provider and the answer. */
export function timeoutUntil(deadline: Deadline): Timeout {
  return () => Math.max(1, Math.min(STEP, (Number(deadline) - Date.now()) / 3));
}

export const FULL_TIMEOUT: Timeout = () => STEP;
