/** What the parts that answer callers tell the metrics. A function that is returned takes the outcome. */
export interface Meters {
  call(method: string): (code: string) => void;
  review(webhook: string): (status: number) => void;
  decided(via: "api" | "admission" | "limits", granted: boolean, dryRun: boolean): void;
  /** In Prometheus' text format. */
  page(): Promise<{ type: string; text: string }>;
}
