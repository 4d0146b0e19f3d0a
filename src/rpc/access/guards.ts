// What each call needs of its caller. A method without a guard does not compile.
import type { DescService, MessageShape } from "@bufbuild/protobuf";
import { inventories } from "../../fleet/inventory/inventories.js";
import type { AdminService } from "../../gen/quorate/v1/admin_pb.js";
import type { ApplicationSetService } from "../../gen/quorate/v1/argocd_pb.js";
import type { CapacityService } from "../../gen/quorate/v1/capacity_pb.js";
import type { FeedService } from "../../gen/quorate/v1/feed_pb.js";
import type { HistoryService } from "../../gen/quorate/v1/history_pb.js";
import type { InventoryService } from "../../gen/quorate/v1/inventory_pb.js";
import type { QuotaService } from "../../gen/quorate/v1/quota_pb.js";
import type { ValidatorService } from "../../gen/quorate/v1/validator_pb.js";
import type { Right } from "../../runtime/access.js";
import { first, type View } from "../../model/records.js";
import { covers, inventoryOf, type Scope } from "../../model/scope.js";
import { requireHubRead } from "../../quota/clusters/clusters.js";
import { validatorsNamed } from "../../quota/validity/validators.js";
import { parseClusterName, parseHomeName, parseInventory, parseScope, required } from "../wire/fields.js";
import { parseValidatorName } from "../wire/validators.js";
import { toRead, type Authorizer } from "./authorizer.js";

/** Throws unless the call may go ahead. Returns true if the caller acts as an administrator. */
export type Guard<Request> = (request: Request, authorizer: Authorizer, view: View) => Promise<boolean>;

export type Guards<S extends DescService> = {
  readonly [M in keyof S["method"]]: Guard<MessageShape<S["method"][M]["input"]>>;
};

/** A call that names no cluster or inventory shows those that its caller may read, and needs one. */
const reading: Guard<{ readonly cluster?: string; readonly inventory?: string }> = async (
  { cluster, inventory },
  authorizer,
  view,
) => {
  const named = [
    inventory && `${parseInventory(inventory)}/*`,
    cluster !== "*" && cluster && parseScope("cluster", cluster),
  ].filter((each) => !!each) as Scope[];
  await authorizer.lookAt(named.length > 0 ? named : everyInventory(view));
  const hidden = named.find((scope) => !authorizer.sees(scope));
  if (hidden !== undefined) throw authorizer.lacking(toRead(inventoryOf(hidden)));
  if (authorizer.seesAny) return false;
  requireHubRead(view);
  throw authorizer.lacking(toRead(""));
};

function* everyInventory(view: View): Iterable<Scope> {
  for (const { name } of view.scan(inventories, [])) yield `${name}/*`;
}

/** For a call about one cluster, which an empty name must not turn into one about all. */
const readingCluster: Guard<{ readonly cluster: string }> = ({ cluster }, ...rest) =>
  reading({ cluster: parseClusterName(cluster) }, ...rest);

/** The same for a call about one quota. With "*" the handler shows only a FleetQuota that the caller may see. */
const readingQuota: Guard<{ readonly cluster: string }> = ({ cluster }, ...rest) =>
  reading({ cluster: parseHomeName(cluster) }, ...rest);

type Subject = Omit<Extract<Right, { resource: string }>, "verb">;

function reservationsIn(cluster: string): Subject {
  const name = parseClusterName(cluster).replace(/.*\//, "");
  return { resource: "reservations", namespace: inventoryOf(cluster), name };
}

function validator(scope: Scope, name: string): Subject {
  return {
    resource: "validators",
    namespace: inventoryOf(parseScope("cluster", scope)),
    name: parseValidatorName("name", name),
  };
}

async function asUser(authorizer: Authorizer, verb: "create" | "update", subject: Subject): Promise<false> {
  await authorizer.require({ ...subject, verb });
  return false;
}

async function asUserOrAdministrator(
  authorizer: Authorizer,
  verb: "create" | "update",
  subject: Subject,
): Promise<boolean> {
  return (await authorizer.may({ ...subject, verb: "delete" })) || asUser(authorizer, verb, subject);
}

/** A validator that is registered for "eu/*" needs the right for all of eu, even to report on just "eu/prod". */
const reporting: Guard<{ readonly cluster: string; readonly validator: string }> = async (
  { cluster, validator: name },
  authorizer,
  view,
) => {
  await asUser(authorizer, "update", validator(cluster, parseValidatorName("validator", name)));
  const registered = first(validatorsNamed(view, name), ({ scope }) => covers(scope, cluster));
  return registered !== undefined && asUser(authorizer, "update", validator(registered.scope, name));
};

export const QUOTA_GUARDS: Guards<typeof QuotaService> = {
  validateQuota: readingQuota,
  getQuota: readingQuota,
  listQuotas: reading,
  listClusterUsage: (_, ...rest) => reading({}, ...rest),
  diffQuota: readingQuota,
};

export const VALIDATOR_GUARDS: Guards<typeof ValidatorService> = {
  async registerValidator(request, authorizer) {
    const { cluster, name, mayRevoke } = required("validator", request.validator);
    const subject = validator(
      parseScope("validator.cluster", cluster),
      parseValidatorName("validator.name", name),
    );
    await asUser(authorizer, "update", subject);
    // The answer lists the quotas that it rejects, to a caller who may read them.
    await authorizer.lookAt([cluster]);
    return mayRevoke && authorizer.may({ ...subject, verb: "delete" });
  },
  unregisterValidator: ({ cluster, name }, authorizer) =>
    asUserOrAdministrator(authorizer, "update", validator(cluster, name)),
  listValidators: reading,
  watchReviews: reporting,
  reportVerdict: reporting,
};

export const CAPACITY_GUARDS: Guards<typeof CapacityService> = {
  checkCapacity: readingCluster,
  reserve: ({ cluster }, authorizer) => asUser(authorizer, "create", reservationsIn(cluster)),
  renewReservation: ({ cluster }, authorizer) =>
    asUserOrAdministrator(authorizer, "create", reservationsIn(cluster)),
  releaseReservation: ({ cluster }, authorizer) =>
    asUserOrAdministrator(authorizer, "create", reservationsIn(cluster)),
  getReservation: readingCluster,
  listReservations: reading,
  listDenials: reading,
  explain: reading,
};

export const INVENTORY_GUARDS: Guards<typeof InventoryService> = {
  getInventory: reading,
  listInventories: (_, ...rest) => reading({}, ...rest),
  getCluster: readingCluster,
  listNodes: reading,
  listInstanceTypes: reading,
  listMachines: reading,
  listEligibleClusters: reading,
  listAssignments: reading,
};

export const HISTORY_GUARDS: Guards<typeof HistoryService> = {
  getUsageHistory: readingQuota,
  listQuotaReports: reading,
  listShowback: reading,
  listEvents: reading,
};

export const APPLICATION_SET_GUARDS: Guards<typeof ApplicationSetService> = {
  getParams: ({ input }, ...rest) => reading({ inventory: input?.parameters?.inventory }, ...rest),
};

/** A right in one inventory does not do. Even a bypass of one cluster lets it pass quotas that the whole fleet shares. */
function administering(verb: "get" | "create" | "update" | "delete", resource: "backups" | "bypasses") {
  return async (_: unknown, authorizer: Authorizer) => {
    await authorizer.require({ verb, resource, namespace: "" });
    return true;
  };
}

export const ADMIN_GUARDS: Guards<typeof AdminService> = {
  getServerInfo: (_, ...rest) => reading({}, ...rest),
  backup: administering("get", "backups"),
  restore: administering("update", "backups"),
  startBypass: administering("create", "bypasses"),
  endBypass: administering("delete", "bypasses"),
  getBypass: readingCluster,
};

export const FEED_GUARDS: Guards<typeof FeedService> = { watch: reading };
