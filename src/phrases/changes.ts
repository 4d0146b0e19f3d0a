// What a change in the feed is about.
import { ReservationState } from "../gen/quorate/v1/capacity_pb.js";
import type { Change } from "../gen/quorate/v1/feed_pb.js";
import { AssignmentPhase, Health, SyncState } from "../gen/quorate/v1/inventory_pb.js";
import { NodePhase } from "../gen/quorate/v1/node_pb.js";
import type { Problem } from "../gen/quorate/v1/problem_pb.js";
import { CoverageState, Validity } from "../gen/quorate/v1/quota_pb.js";
import { unitOf } from "../model/wording.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { amount, asked, asker, causesOf, counted, kindOf, scopeOf, word } from "./words.js";

/** Empty for what is in no one cluster. */
export function clusterOf(object: Change["object"]): string {
  if (object.case === "validator" || !object.value || !("cluster" in object.value)) return "";
  return object.value.cluster === FLEET ? "" : object.value.cluster;
}

function withProblems(facts: readonly (string | undefined)[], problems: readonly Problem[]): string {
  return [...facts, ...problems.map(({ message }) => message)].filter(Boolean).join("; ");
}

/** Undefined for a kind that this version does not know. */
export function about(object: Change["object"]): [name: string, detail: string] | undefined {
  const lower = (names: Record<number, string>, value = 0) => word(names, value).toLowerCase();
  switch (object.case) {
    case "quota":
    case "fleetQuota": {
      const { name, latest, enforced } = object.value;
      return [
        name,
        `generation ${latest?.number ?? 0} is ${lower(Validity, latest?.validity)}, ${enforced?.number ?? "none"} is enforced`,
      ];
    }
    case "usage":
    case "fleetUsage": {
      const { quota, limits, used, reserved, blocked, currency } = object.value;
      const lines = Object.keys(limits)
        .sort()
        .map((resource) => {
          const of = (each: Record<string, string>) => amount(resource, each[resource], currency);
          return `${of(used)} used and ${of(reserved)} reserved of ${of(limits)} ${unitOf(resource)}`;
        });
      return [quota, withProblems(lines, blocked ? [blocked] : [])];
    }
    case "clusterUsage": {
      const { quota, state, used, reserved } = object.value;
      const lines = Object.keys(used)
        .sort()
        .map(
          (each) => `${amount(each, used[each])} used and ${amount(each, reserved[each])} reserved ${each}`,
        );
      return [quota, [lower(CoverageState, state), ...lines].join("; ")];
    }
    case "validator":
      return [
        object.value.name,
        `${kindOf(object.value)} for ${scopeOf(object.value)}, revision ${object.value.revision}`,
      ];
    case "reservation": {
      const { id, state, slots } = object.value;
      const held = slots.map(
        ({ open, granted, node }) => `${open} open of ${asked({ count: granted, node })}`,
      );
      return [id, `${lower(ReservationState, state)}, for ${asker(object.value)}, ${held.join(", ")}`];
    }
    case "denial":
      return [asker(object.value), causesOf(object.value).join("; ")];
    case "node": {
      const { name, phase, reservation } = object.value;
      return [name, lower(NodePhase, phase) + (reservation && `, under reservation "${reservation}"`)];
    }
    case "cluster": {
      const { name, clusterSet, kubernetesVersion, health, sync, problems } = object.value;
      const listed = [
        health !== Health.UNKNOWN && lower(Health, health),
        kubernetesVersion,
        clusterSet && `in set ${clusterSet}`,
      ];
      return [
        name,
        withProblems(
          [[lower(SyncState, sync?.state), ...listed].filter(Boolean).join(", "), sync?.message],
          problems,
        ),
      ];
    }
    case "inventory": {
      const { name, clusterSet, clusterCount, problems } = object.value;
      return [
        name,
        withProblems([counted(clusterCount, "cluster") + (clusterSet && `, in set ${clusterSet}`)], problems),
      ];
    }
    case "machineGroup": {
      const { namespace, name, kind, replicas, readyReplicas, reserved, problems } = object.value;
      const standing = `${kind} with ${readyReplicas} of ${replicas} ready, holding room for ${reserved}`;
      return [`${namespace}/${name}`, withProblems([standing], problems)];
    }
    case "machine": {
      const { namespace, name, phase, node, problems } = object.value;
      const standing = `${phase.toLowerCase() || "no phase"}, ${node ? `node ${node}` : "no node"}`;
      return [`${namespace}/${name}`, withProblems([standing], problems)];
    }
    case "assignment": {
      const { namespace, memberNamespace, phase, problems } = object.value;
      const standing = lower(AssignmentPhase, phase) + (memberNamespace && `, as ${memberNamespace}`);
      return [namespace, withProblems([standing], problems)];
    }
    default:
      return undefined;
  }
}
