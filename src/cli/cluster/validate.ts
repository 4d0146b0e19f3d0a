import type { Entry } from "../../fleet/inventory/entries.js";
import { clusterHealthTypes } from "../../kube/cluster-api.js";
import { PROFILE_HEALTH_TYPES } from "../../kube/hub.js";
import { quote } from "../../model/text.js";
import { answer, type Format } from "../output/data.js";
import { table } from "../output/table.js";
import { remark, styled, type Line } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { exitWithNo } from "../session.js";
import { withHub, type HubFlags } from "./hub.js";
import { titleOf } from "./placement.js";
import { noSuchCluster, survey, type Found, type Part } from "./survey.js";
import { parseTarget } from "./target.js";

type Problem = Record<"reason" | "kind" | "name" | "message", string>;

export interface ValidateFlags extends HubFlags {
  readonly output: Format;
}

export async function validateCluster(name: string, flags: ValidateFlags): Promise<void> {
  const target = parseTarget(name, flags.namespace);
  await withHub(flags, async (hub) => {
    const { entry, cluster, profile, parts, ambiguous } = await survey(hub, target);
    if (!entry) throw noSuchCluster(hub, target);
    await remark(...ambiguous.map(({ object }) => `${titleOf(object)} names no cluster, and is not judged`));

    const listings = [cluster, profile].filter((each) => each !== undefined);
    const unready = readinessProblems(entry, listings);
    const problems = [...unready, ...parts.flatMap((part) => nodeProblems(part, parts))];
    if (problems.length > 0) exitWithNo();
    const data = { cluster: entry.name, valid: problems.length === 0, ready: unready.length === 0, problems };
    await answer(flags.output, data, () => linesOf(entry, problems));
  });
}

function readinessProblems({ deleting, health }: Entry, listings: readonly Found[]): Problem[] {
  if (!deleting && health === "healthy") return [];
  return listings.flatMap((listing) => {
    const { object } = listing;
    if (!("health" in object)) return [];
    if (object.deleting) return [problem("ClusterDeleting", listing, "it is being deleted")];
    // A Cluster with no health conditions is fine if its ClusterProfile has them, and the other way round.
    const isSound =
      object.health.length > 0 ? object.health.every((each) => each === "healthy") : health !== "unknown";
    return isSound ? [] : [problem("ClusterNotReady", listing, complaintsOf(listing))];
  });
}

function complaintsOf({ object, root }: Found): string {
  const types = object.kind === "Cluster" ? clusterHealthTypes(root) : PROFILE_HEALTH_TYPES;
  const said = root
    .at("status")
    .at("conditions")
    .where("type", ...types);
  if (said.length === 0) return `it does not report ${types.join(" or ")} yet`;
  const complaints = said
    .filter((each) => each.at("status").text() !== "True")
    .map((each) => {
      const why = each.at("message").text() || each.at("reason").text();
      return `${each.at("type").text()} is ${each.at("status").text()}${why && `: ${why}`}`;
    });
  return complaints.join("; ");
}

function nodeProblems(part: Part, all: readonly Part[]): Problem[] {
  const { object, root } = part;
  if (object.kind === "Machine") {
    const message = `it has no node${object.phase && `, and its phase is ${object.phase}`}`;
    return object.nodeName === "" ? [problem("NoNode", part, message)] : [];
  }
  // A pool has Machine objects only if its provider opts in.
  if (object.kind !== "MachinePool" || all.some((each) => each.object.owners.MachinePool === object.name))
    return [];
  const lacking = object.providerIds.length - root.at("status").at("nodeRefs").items().length;
  return lacking > 0 ? [problem("NoNode", part, `it has ${counted(lacking, "machine")} without a node`)] : [];
}

function problem(reason: string, { object: { kind, name } }: Found, message: string): Problem {
  return { reason, kind, name, message };
}

function linesOf(entry: Entry, problems: readonly Problem[]): Line[] {
  const subject = `Cluster ${quote(entry.name)}`;
  if (problems.length === 0) return [styled("green", `${subject} is ready, and every machine has a node.`)];
  const rows = problems.map(({ kind, name, reason, message }) => [kind, name, reason, message]);
  return [
    styled("red", `${subject} has ${counted(problems.length, "problem")}.`),
    "",
    ...table(["KIND", "NAME", "REASON", "WHY"], rows),
  ];
}
