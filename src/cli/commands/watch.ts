import type { Command } from "commander";
import {
  ChangeSchema,
  Kind,
  type Quorate,
  QuorateError,
  type Update,
} from "../../../clients/typescript/index.js";
import { wireSelector, type Selector } from "../../model/selector.js";
import { CursorFile, NOT_A_CURSOR } from "../cursor-file.js";
import { flag, matchKind, parseList, selectorFlag } from "../flags/parsers.js";
import { changeLines } from "../output/changes.js";
import { jsonOf } from "../output/data.js";
import { print, remark, type Line } from "../output/terminal.js";
import { allFlag, reachOf, type Reach, type ReachFlags } from "../reach.js";
import { asClient, withClient } from "../session.js";

interface WatchFlags extends ReachFlags {
  readonly selector?: Selector;
  readonly cursorFile?: string;
  readonly changesOnly?: boolean;
}

const KINDS = new Map([
  ["quotas", Kind.QUOTA],
  ["usage", Kind.USAGE],
  ["validators", Kind.VALIDATOR],
  ["reservations", Kind.RESERVATION],
  ["denials", Kind.DENIAL],
  ["nodes", Kind.NODE],
  ["clusters", Kind.CLUSTER],
  ["inventories", Kind.INVENTORY],
  ["machinegroups", Kind.MACHINE_GROUP],
  ["machines", Kind.MACHINE],
  ["assignments", Kind.ASSIGNMENT],
  ["fleetquotas", Kind.FLEET_QUOTA],
  ["fleetusage", Kind.FLEET_USAGE],
  ["clusterusage", Kind.CLUSTER_USAGE],
]);

/** Whoever names one of these means all clusters, as with `get`. */
const OF_FLEET = [
  Kind.CLUSTER,
  Kind.INVENTORY,
  Kind.MACHINE_GROUP,
  Kind.MACHINE,
  Kind.ASSIGNMENT,
  Kind.FLEET_QUOTA,
  Kind.FLEET_USAGE,
  Kind.CLUSTER_USAGE,
];

const EXAMPLES = `
  quorate watch                                        The present state, then every change
  quorate watch reservations denials --changes-only
  quorate watch clusters machines -n eu                One inventory
  quorate watch fleetquotas fleetusage clusterusage    Fleet quotas, which are shown only if named
  quorate watch -o json --cursor-file place >> feed    One change to a line, resuming where it stopped`;

export function define(command: Command): void {
  const parseKinds = (text: string, earlier: Kind[] = []) => [
    ...earlier,
    ...parseList(text).flatMap((each) => KINDS.get(matchKind(each, [...KINDS.keys()])) ?? []),
  ];
  command
    .argument("[kinds...]", `only some of ${[...KINDS.keys()].join(", ")}`, parseKinds)
    .addOption(selectorFlag("only nodes, quotas and clusters with these labels"))
    .addOption(allFlag())
    .addOption(flag("--changes-only", "start from now, without the present state"))
    .addOption(flag("--cursor-file <file>", "keep the place in this file, and resume from it"));
  asClient(command, EXAMPLES, ["table", "json"]).action((kinds: Kind[], flags: WatchFlags) => {
    const reach = reachOf(
      flags,
      kinds.some((kind) => OF_FLEET.includes(kind)),
    );
    return withClient({ ...flags, cluster: reach.cluster }, (client, { cluster }) =>
      watch(client, kinds, { ...reach, cluster }, flags),
    );
  });
}

async function watch(
  client: Quorate,
  kinds: Kind[],
  { cluster, inventory }: Reach,
  flags: WatchFlags,
): Promise<void> {
  const file = flags.cursorFile === undefined ? undefined : await CursorFile.open(flags.cursorFile);
  // A wrong address or cluster should fail now. From here on, an outage is waited out.
  await (cluster === "" ? client.listClusters({ inventory, pageSize: 1 }).next() : client.getCluster({}));

  // A signal stops it between updates, so that what was printed and what was saved agree. A second one kills.
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);

  let interruption: "connection" | "cursor" | undefined;
  const onRetry = (error: QuorateError) => {
    if (error.code === "OUT_OF_RANGE") {
      interruption = "cursor";
      const cause =
        error.reason === "ACCESS_CHANGED"
          ? "Your access has changed"
          : "The cursor is too old, or from before a restart";
      void remark(`${cause}, so changes may have been missed. Starting again from the present state.`);
    } else if (interruption === undefined) {
      interruption = "connection";
      void remark(`The feed broke off (${error.message}). Reconnecting.`);
    }
  };

  const request = {
    kinds,
    inventory,
    selector: wireSelector(flags.selector),
    cursor: file?.cursor,
    changesOnly: flags.changesOnly,
  };
  try {
    for await (const update of client.watch(request, { signal: stopping.signal, onRetry })) {
      if (interruption === "connection") await remark("Resumed, with nothing missed.");
      if (!(await print(linesOf(update, interruption === "cursor", { ...flags, cluster })))) return;
      interruption = undefined;
      await file?.save(update.cursor);
    }
  } catch (error) {
    // Every other field of the request has been checked by now.
    if (file?.cursor && error instanceof QuorateError && error.reason === "INVALID_FIELD")
      throw file.failure(NOT_A_CURSOR);
    throw error;
  }
}

function linesOf({ changes }: Update, startsAgain: boolean, { output, cluster }: WatchFlags): Line[] {
  if (output === "table")
    return changes.flatMap((change) => changeLines(change, { withCluster: cluster === "" }));
  // A program must learn in the stream itself that what it holds is void.
  const marker = startsAgain ? [{ reset: true }] : [];
  return [...marker, ...changes.map((change) => jsonOf(ChangeSchema, change))].map((each) =>
    JSON.stringify(each),
  );
}
