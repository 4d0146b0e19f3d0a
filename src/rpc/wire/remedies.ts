// Puts each remedy into words, with the flag or the command that carries it out.
import type { Remedy } from "../../explain/finding.js";
import type { RemedySchema } from "../../gen/quorate/v1/finding_pb.js";
import { inventoryOf, LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import type { QuotaRef } from "../../quota/counting/quota-ref.js";
import type { Wire } from "./fields.js";

export function showRemedy(remedy: Remedy, cluster: string): Wire<typeof RemedySchema> {
  const [description, ...command] = inWords(remedy, cluster);
  // A full stop right after a flag would be copied along with it.
  const endsInCode = command.length > 0 || /--\S+( \d+)?$/.test(description);
  return { action: remedy.action, description: endsInCode ? description : `${description}.`, command };
}

function inWords(remedy: Remedy, cluster: string): [description: string, ...command: string[]] {
  const inventory = inventoryOf(cluster);
  // kubectl must be aimed at the quota's cluster, and only the reader knows its context.
  const where = cluster === LOCAL ? "" : `, in ${cluster}`;
  const aimedAt = (scope: string) => (scope === LOCAL ? [] : ["--cluster", scope]);
  const editing = (advice: string, { quota, fleet }: QuotaRef): [string, ...string[]] =>
    fleet
      ? [`${advice}, on the hub`, "kubectl", "edit", "fleetquota", quota]
      : [`${advice}${where}`, "kubectl", "edit", "capacityquota", quota];
  switch (remedy.action) {
    case "RaiseLimit":
      return editing("Raise the limit", remedy);
    case "LowerGuarantee":
      return editing("Lower the guarantee, or have the share select these nodes", { ...remedy, fleet: true });
    case "AllowStale":
      return editing("Count clusters as they were last seen, by removing requireCurrent", {
        ...remedy,
        fleet: true,
      });
    case "ReleaseReservation":
      return [
        "Give back room that is not needed",
        "quorate",
        "release",
        remedy.id,
        ...aimedAt(remedy.cluster ?? cluster),
      ];
    case "ScaleDown": {
      const { kind, namespace, name, replicas, wanted } = remedy.group;
      const group = [`${kind.toLowerCase()}.cluster.x-k8s.io`, name, "-n", namespace];
      const advice = "Stop waiting for machines that have not come, on the hub";
      return [advice, "kubectl", "scale", ...group, `--replicas=${replicas - wanted}`];
    }
    case "RemoveNodes":
      return ["Remove nodes"];
    case "AllowSurge":
      return ["Let a replacement pass the limit until the old node is gone: serve with --max-surge 1"];
    case "ListInstanceType":
      return ["Add the type to the file that the service reads with --instance-types"];
    case "GivePrices":
      return ["Give the service a price list: serve with --prices"];
    case "ListPrice":
      return ["Add a price or a rate to the file that the service reads with --prices"];

    case "FixQuota":
      return editing("Fix the quota", remedy);
    case "StartValidators":
      return [`Start ${remedy.names.map(quote).join(" and ")}`];
    case "ChangeValidator":
    case "RemoveValidator": {
      const { action, name, scope, isFromFile } = remedy;
      const advice =
        action === "ChangeValidator"
          ? "Change or remove the validator, if it is wrong"
          : "Remove it, if it is gone for good";
      return isFromFile
        ? [`${advice}: edit ${quote(name)} in the service's --validators file`]
        : [advice, "quorate", "validator", "delete", name, ...aimedAt(scope)];
    }

    case "EndBypass":
      return ["End it now", "quorate", "bypass", "--end", ...aimedAt(remedy.scope)];
    case "RestoreStore":
      return ["Bring Redis back, or the service's way to it; the service then recovers by itself"];
    case "RestoreAccess":
      return [
        "Restore the service's access to the cluster's API server, or to its manifests; it then recovers by itself",
      ];
    case "WatchMembers":
      return [
        "Serve with --watch-members, and give it an access provider in its ClusterProfile or a Cluster API kubeconfig Secret",
      ];
    case "AddManifests":
      return [`Serve with --manifests, and put its nodes and quotas in members/${cluster}/`];
    case "AddCredentials":
      return [
        "Give its ClusterProfile an access provider that --clusterprofile-provider-file has, or its Cluster a kubeconfig Secret",
      ];
    case "FixCredentials":
      return [
        "Fix those credentials. A kubeconfig Secret must have them inline, and name no program or file",
      ];
    case "CheckIdentity":
      return [
        "If the cluster was made anew, do nothing: this is reported for a day. If not, fix its credentials",
      ];
    case "FixClusterSet": {
      const advice =
        "It is left out of queries by set. Label every namespace that lists it with the same ClusterSet";
      return [advice, "kubectl", "edit", "namespace", inventory];
    }
    case "FixManager":
      return [
        "Make the two agree",
        "kubectl",
        "edit",
        "clusterprofile",
        cluster.slice(inventory.length + 1),
        "-n",
        inventory,
      ];
    case "ListMember":
      return ["Add its ClusterProfile to the manifests, or rename the folder"];
    case "FixObject":
      return ["Fix that field of the object"];
    case "FixManifest":
      return ["Fix that file; it is read again when it changes"];
    case "FixEnforce":
      return [
        "Correct the service's --enforce to one of these names, or to INVENTORY/*",
        "quorate",
        "get",
        "clusters",
      ];
  }
}
