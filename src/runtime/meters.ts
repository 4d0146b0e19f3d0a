import type { Edit, Refusals } from "../model/notes.js";

/** What the parts that answer callers tell the metrics and history. A function that is returned takes the outcome. */
export interface Meters {
  call(method: string): (code: string) => void;
  review(webhook: string): (status: number) => void;
  decided(via: "api" | "admission" | "limits", granted: boolean, dryRun: boolean): void;
  /** An autoscaler was refused, or in shadow mode would have been. A caller's own dry run is not told. */
  refused(refusals: readonly Refusals[]): void;
  edited(edit: Edit): void;
  /** In Prometheus' text format. */
  page(): Promise<{ type: string; text: string }>;
}
