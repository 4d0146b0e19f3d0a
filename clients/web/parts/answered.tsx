// Shows an answer, or says why there is none, or why it is old.
import { Code, type ConnectError } from "@connectrpc/connect";
import type { ReactNode } from "react";
import { SECOND } from "../../../src/model/limits.js";
import type { Picture } from "../api/picture.js";
import type { Query } from "../api/query.js";
import { useFeed } from "../api/session.js";
import { moment } from "../units.js";
import { Badge } from "./badges.js";
import { Note } from "./page.js";

const OLD_AFTER = 30 * SECOND;

/** After these, an earlier answer is wrong rather than old. */
const FINAL = new Map([
  [Code.PermissionDenied, "Forbidden"],
  [Code.NotFound, "Not found"],
  [Code.InvalidArgument, "Not understood"],
  [Code.FailedPrecondition, "Not available"],
]);

export function isFinal({ code }: ConnectError): boolean {
  return FINAL.has(code);
}

export function Answered<Value>({
  query,
  children,
}: {
  query: Query<Value>;
  children: (value: Value) => ReactNode;
}) {
  const { answer, error } = query;
  if (error && (!answer || isFinal(error))) return <Failure error={error} />;
  if (!answer) return <Note>Loading…</Note>;
  return (
    <>
      <Age time={answer.time} error={error} />
      {children(answer.value)}
    </>
  );
}

/** While the feed is not live, a notice says so for the whole page. */
function Age({ time, error }: { time: number; error: ConnectError | undefined }) {
  const isOld = useFeed().connection.state === "live" && Date.now() - time > OLD_AFTER;
  if (!error && !isOld) return null;
  return (
    <Note>
      <Badge tone="warning">Not live</Badge> This is from {moment(time)}
      {error ? `: ${error.rawMessage}` : ", and will be read again."}
    </Note>
  );
}

export function Failure({ error }: { error: ConnectError }) {
  return (
    <p className="note" role="alert">
      <Badge tone="bad">{FINAL.get(error.code) ?? "Failed"}</Badge> {error.rawMessage}
    </p>
  );
}

/** The same for what the feed shows. */
export function Pictured({ children }: { children: (picture: Picture) => ReactNode }) {
  const { picture, connection } = useFeed();
  if (picture) return children(picture);
  return (
    <Note>
      {connection.state === "lost" ? "Nothing can be shown until the service answers." : "Loading…"}
    </Note>
  );
}
