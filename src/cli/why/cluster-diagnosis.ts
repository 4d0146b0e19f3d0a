// What is wrong with a cluster as a whole, each with its cure.
import { SyncState, type Cluster, type Sync } from "../../../clients/typescript/index.js";
import { inventoryOf } from "../../model/scope.js";
import type { Finding } from "./diagnosis.js";
import { distance, shellWord } from "../output/words.js";

export function aboutCluster({ name, sync, problems }: Cluster): Finding[] {
  const findings = problems.map(({ reason, message }) => ({
    reason,
    cause: message,
    details: [],
    cures: remediesFor(reason, name),
  }));
  if (!sync || sync.state === SyncState.CURRENT) return findings;
  // Where a problem is the cause, its cure is the one that works.
  const isExplained = problems.some(({ message }) => message === sync.message);
  return [{ ...aboutSync(name, sync), ...(isExplained && { details: [], cures: [] }) }, ...findings];
}

function aboutSync(name: string, { state, since, message }: Sync): Finding {
  if (state === SyncState.NOT_WATCHED) {
    return {
      reason: "NotWatched",
      cause: `Cluster "${name}" is not watched, so nothing is granted.`,
      details: [message],
      cures: [
        "Serve with --watch-members, and give it an access provider in its ClusterProfile or a Cluster API kubeconfig Secret.",
        `Or, with --manifests, put its nodes and quotas in members/${name}/.`,
      ],
    };
  }
  const loading = state === SyncState.LOADING;
  const how = loading ? "has not been read through yet, after" : "has been stale for";
  return {
    reason: loading ? "SourceLoading" : "SourceStale",
    cause: `Cluster "${name}" ${how} ${distance(since)}, so nothing is granted.`,
    details: [message],
    cures: [
      "Restore the service's access to the cluster's API server, or to its manifests; it then recovers by itself.",
    ],
  };
}

function remediesFor(reason: string, cluster: string): string[] {
  const inventory = inventoryOf(cluster);
  const profile = `${shellWord(cluster.slice(inventory.length + 1))} -n ${shellWord(inventory)}`;
  switch (reason) {
    case "ClusterSetConflict":
      return [
        `It is left out of queries by set. Label every namespace that lists it with the same ClusterSet: kubectl edit namespace ${shellWord(inventory)}`,
      ];
    case "IdentityChanged":
      return [
        "If the cluster was made anew, do nothing: this is reported for a day. If not, mend its credentials.",
      ];
    case "ManagerMismatch":
      return [`Make the two agree: kubectl edit clusterprofile ${profile}`];
    case "NoCredentials":
      return [
        "Give its ClusterProfile an access provider that --clusterprofile-provider-file has, or its Cluster a kubeconfig Secret.",
      ];
    case "CredentialsRefused":
      return [
        "Mend those credentials. A kubeconfig Secret must have them inline, and name no program or file.",
      ];
    case "Unreachable":
      return ["Restore the service's access to the cluster's API server; it then recovers by itself."];
    case "MemberNotListed":
      return ["Add its ClusterProfile to the manifests, or rename the folder."];
    case "Malformed":
      return ["Mend that field of the object."];
    case "BadManifest":
      return ["Mend that file; it is read again when it changes."];
    default:
      return [];
  }
}
