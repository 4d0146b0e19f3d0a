import { timestampDate } from "@bufbuild/protobuf/wkt";
import { ChangeType, type Change } from "../../../clients/typescript/index.js";
import { about, clusterOf } from "../../phrases/changes.js";
import { styled, type Line } from "./terminal.js";

const STYLES = {
  [ChangeType.ADDED]: "green",
  [ChangeType.MODIFIED]: "yellow",
  [ChangeType.DELETED]: "red",
} as const;

/** One change as a line for people. Nothing for a kind or type that this version does not know. */
export function changeLines(
  { type, time, actor, object }: Change,
  { withCluster }: { withCluster: boolean },
): Line[] {
  const [name, detail] = about(object) ?? [];
  if (name === undefined || !(type in STYLES)) return [];
  const cluster = withCluster ? clusterOf(object) : "";
  return [
    [
      styled("dim", time ? `${timestampDate(time).toISOString().slice(0, 19)}Z ` : ""),
      styled(STYLES[type as keyof typeof STYLES], ChangeType[type].padEnd(9)),
      `${(object.case ?? "").toLowerCase().padEnd(12)} ${name}${cluster && ` in ${cluster}`}: ${detail ?? ""}`,
      styled("dim", actor && ` (by ${actor})`),
    ],
  ];
}
