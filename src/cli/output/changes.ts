import { timestampDate } from "@bufbuild/protobuf/wkt";
import {
  ChangeType,
  NodePhase,
  ReservationState,
  SyncState,
  Validity,
  type Change,
} from "../../../clients/typescript/index.js";
import { kindOf } from "./tables.js";
import { styled, type Line } from "./terminal.js";
import { amount, asked, asker, inTheWay, word } from "./words.js";

const STYLES = {
  [ChangeType.ADDED]: "green",
  [ChangeType.MODIFIED]: "yellow",
  [ChangeType.DELETED]: "red",
} as const;

/** One change as a line for people. Nothing for a kind or type that this version does not know. */
export function changeLines({ type, time, actor, object }: Change): Line[] {
  const [name, detail] = about(object) ?? [];
  if (name === undefined || !(type in STYLES)) return [];
  return [
    [
      styled("dim", time ? `${timestampDate(time).toISOString().slice(0, 19)}Z ` : ""),
      styled(STYLES[type as keyof typeof STYLES], ChangeType[type].padEnd(9)),
      `${(object.case ?? "").padEnd(12)}${name}: ${detail ?? ""}`,
      styled("dim", actor && ` (by ${actor})`),
    ],
  ];
}

function about(object: Change["object"]): [name: string, detail: string] | undefined {
  const lower = (names: Record<number, string>, value = 0) => word(names, value).toLowerCase();
  switch (object.case) {
    case "quota": {
      const { name, latest, enforced } = object.value;
      return [
        name,
        `generation ${latest?.number ?? 0} is ${lower(Validity, latest?.validity)}, ${enforced?.number ?? "none"} is enforced`,
      ];
    }
    case "usage": {
      const { quota, limits, used, reserved } = object.value;
      const lines = Object.keys(limits)
        .sort()
        .map((resource) => {
          const of = (each: Record<string, string>) => amount(resource, each[resource]);
          return `${of(used)} used and ${of(reserved)} reserved of ${of(limits)} ${resource}`;
        });
      return [quota, lines.join("; ")];
    }
    case "validator":
      return [
        object.value.name,
        `${kindOf(object.value)} for ${object.value.cluster}, revision ${object.value.revision}`,
      ];
    case "reservation": {
      const { id, state, slots } = object.value;
      const held = slots.map(
        ({ open, granted, node }) => `${open} open of ${asked({ count: granted, node })}`,
      );
      return [id, `${lower(ReservationState, state)}, for ${asker(object.value)}, ${held.join(", ")}`];
    }
    case "denial":
      return [asker(object.value), object.value.shortfalls.map(inTheWay).join("; ")];
    case "node": {
      const { name, phase, reservation } = object.value;
      return [name, lower(NodePhase, phase) + (reservation && `, under reservation "${reservation}"`)];
    }
    case "cluster": {
      const { name, sync, problems } = object.value;
      return [
        name,
        [lower(SyncState, sync?.state), sync?.message, ...problems.map(({ message }) => message)]
          .filter(Boolean)
          .join("; "),
      ];
    }
    default:
      return undefined;
  }
}
