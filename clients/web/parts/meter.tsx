import type { Limit } from "../limits.js";
import { figure } from "../units.js";
import { Badge } from "./badges.js";

/** A bar that is solid for what is used and striped for what is reserved, with the same in words. */
export function Meter({ limit: { limit, used, reserved, fullness, state } }: { limit: Limit }) {
  const widthOf = (amount: number) => `${(100 * amount) / (Math.max(limit, used + reserved) || 1)}%`;
  return (
    <span className={`meter ${state}`}>
      <span className="bar" aria-hidden>
        <span className="used" style={{ width: widthOf(used) }} />
        <span className="reserved" style={{ width: widthOf(reserved) }} />
      </span>
      <span className="reading">
        {state === "room" && `${figure(Math.floor(100 * fullness + 1e-9))}%`}
        {state === "full" && <Badge tone="warning">Full</Badge>}
        {state === "over" && <Badge tone="bad">Over</Badge>}
      </span>
    </span>
  );
}
