import type { Gate } from "../gate.js";
import type { Timeout } from "../timeout.js";
import type { Provider } from "./provider.js";
import type { Outcome } from "./relay.js";
import type { Shapes } from "./shapes.js";

/** What the proxy has at hand while it deals with one call. */
export interface Context {
  readonly gate: Gate;
  readonly shapes: Shapes;
  readonly provider: Provider;
  readonly timeout: Timeout;
  /** How long slots wait for their nodes. */
  readonly ttl: number;
  /** Passes the call on as it came. */
  readonly forward: () => Promise<Outcome>;
}
