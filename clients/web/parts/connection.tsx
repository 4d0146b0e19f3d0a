// Whether what the page shows is live.
import { useFeed } from "../api/session.js";
import { moment } from "../units.js";
import { Badge } from "./badges.js";

const SIMULATED = "quorate.dev/simulated";

const STATES = {
  connecting: ["plain", "Connecting"],
  live: ["good", "Live"],
  lost: ["bad", "Disconnected"],
  refused: ["plain", "Not signed in"],
} as const;

export function ConnectionBadge() {
  const [tone, title] = STATES[useFeed().connection.state];
  return (
    <span role="status">
      <Badge tone={tone}>{title}</Badge>
    </span>
  );
}

export function Notices() {
  const { connection, picture, heardTime } = useFeed();
  const isSimulated = [...(picture?.clusters.values() ?? [])].some(
    ({ labels }) => labels[SIMULATED] === "true",
  );
  return (
    <>
      {connection.state === "lost" && (
        <p className="notice bad" role="alert">
          <strong>Not live.</strong> {picture && `All on this page is from ${moment(heardTime)} or before. `}
          Connecting again… <span className="quiet">({connection.cause})</span>
        </p>
      )}
      {isSimulated && (
        <p className="notice">
          <strong>Simulated.</strong> These clusters, autoscalers and prices are made up.
        </p>
      )}
    </>
  );
}
