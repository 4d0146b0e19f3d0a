// Checks of what the service and the API servers say of themselves.
import { SyncState } from "../../../clients/typescript/index.js";
import { discover, fullName } from "../../apiserver/discovery.js";
import { ASSIGNMENTS, CAPACITY_QUOTAS, FLEET_QUOTAS } from "../../kube/resources.js";
import { quote } from "../../model/text.js";
import { VERSION } from "../../runtime/package.js";
import { word } from "../../phrases/words.js";
import { suggest } from "../session.js";
import { failed, ok, skipped, warning, type Outcome, type Subject } from "./check.js";

export function checkService({ server: { version } }: Subject): Outcome[] {
  return version === VERSION
    ? [ok(`It answers, and is version ${version}.`)]
    : [
        warning(
          `It is version ${version}, and this program is ${VERSION}.`,
          "Use the service's version, which knows what it needs.",
        ),
      ];
}

export function checkStore({ server: { store } }: Subject): Outcome[] {
  if (!store) return [skipped('It is shown only to those who may read the cluster "local".')];
  if (!store.redis)
    return [
      warning(
        "The ledger is in memory, so a restart forgets reservations and verdicts.",
        "Set the chart's redis.mode, or serve with --redis.",
      ),
    ];
  if (store.error)
    return [
      failed(`Nothing can be granted: ${store.error}`, "Check Redis's pod, its address and its password."),
    ];
  const outcomes = store.problems.map(({ reason, message }) => {
    if (reason === "Eviction") return failed(message, "In Redis: CONFIG SET maxmemory-policy noeviction");
    if (reason === "NoPersistence") return warning(message, "In Redis: CONFIG SET appendonly yes");
    return warning(message, "See for yourself that its maxmemory-policy is noeviction.");
  });
  return outcomes.length > 0
    ? outcomes
    : [ok("It answers, keeps an append-only file, and will not evict the ledger.")];
}

export function checkCluster({ flags, cluster: { name, sync, problems } }: Subject): Outcome[] {
  const state = `${quote(name)} is ${word(SyncState, sync?.state ?? 0).toLowerCase()}`;
  const why = `For the remedy: ${suggest({ ...flags, cluster: name }, "why")}`;
  return [
    sync?.state === SyncState.CURRENT ? ok(`${state}.`) : failed(`${state}: ${sync?.message ?? ""}`, why),
    ...problems.map(({ reason, message }) => warning(`${reason}: ${message}`, why)),
  ];
}

export function checkCrds({ server, hub, own }: Subject): Promise<Outcome[]> {
  const ours = "In a checkout, against the hub: kubectl apply -f deploy/crds/";
  const wanted = [
    {
      at: own,
      resource: CAPACITY_QUOTAS,
      lack: failed,
      remedy: "Apply Cluster Autoscaler's CRD, as in docs/install.md.",
    },
    { at: hub, resource: FLEET_QUOTAS, lack: warning, remedy: ours },
    ...(server.assignNamespaces ? [{ at: hub, resource: ASSIGNMENTS, lack: failed, remedy: ours }] : []),
  ];
  return Promise.all(
    wanted.map(async ({ at, resource, lack, remedy }) =>
      (await discover(at.client, resource)) === undefined
        ? lack(`${fullName(resource)} is not installed.`, remedy)
        : ok(`${fullName(resource)} is served.`),
    ),
  );
}
