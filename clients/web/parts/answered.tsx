// Shows an answer, or says why there is none, or why it is old.
import { Code, type ConnectError } from "@connectrpc/connect";
import type { ReactNode } from "react";
import type { Picture } from "../api/picture.js";
import type { Query } from "../api/query.js";
import { useFeed } from "../api/session.js";
import { moment } from "../units.js";
import { Badge } from "./badges.js";
import { Note } from "./page.js";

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
  if (!error) return answer ? children(answer.value) : <Note>Loading…</Note>;
  if (!answer || isFinal(error)) return <Failure error={error} />;
  return (
    <>
      <Note>
        <Badge tone="warning">Outdated</Badge> This is from {moment(answer.time)}: {error.rawMessage}
      </Note>
      {children(answer.value)}
    </>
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
