import { Archive } from "../archive/archive.js";
import { MemoryStreams } from "../archive/memory-streams.js";
import { AdminService } from "../gen/quorate/v1/admin_pb.js";
import { ApplicationSetService } from "../gen/quorate/v1/argocd_pb.js";
import { CapacityService } from "../gen/quorate/v1/capacity_pb.js";
import { FeedService } from "../gen/quorate/v1/feed_pb.js";
import { HistoryService } from "../gen/quorate/v1/history_pb.js";
import { InventoryService } from "../gen/quorate/v1/inventory_pb.js";
import { QuotaService } from "../gen/quorate/v1/quota_pb.js";
import { ValidatorService } from "../gen/quorate/v1/validator_pb.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Log } from "../runtime/logging.js";
import type { Meters } from "../runtime/meters.js";
import {
  ADMIN_GUARDS,
  APPLICATION_SET_GUARDS,
  CAPACITY_GUARDS,
  FEED_GUARDS,
  HISTORY_GUARDS,
  INVENTORY_GUARDS,
  QUOTA_GUARDS,
  VALIDATOR_GUARDS,
} from "./access/guards.js";
import { routesOf, type Route } from "./handler.js";
import { applicationSetService, type ArgoCd } from "./services/application-set.js";
import { backupService } from "./services/backup.js";
import { bypassService } from "./services/bypass.js";
import { capacityService, type CapacitySettings } from "./services/capacity.js";
import { feedService } from "./services/feed.js";
import { historyService } from "./services/history.js";
import { inventoryService } from "./services/inventory.js";
import { quotaService } from "./services/quota.js";
import { serverInfoService, type ShownSettings } from "./services/server-info.js";
import { validatorService } from "./services/validator.js";

interface Helpers {
  readonly meters?: Meters;
  readonly argoCd?: ArgoCd;
  readonly log?: Log;
  readonly archive?: Archive;
}

export function allRoutes(
  ledger: Ledger,
  settings: CapacitySettings & ShownSettings & { readonly reportLabel?: readonly string[] },
  { meters, argoCd, log, archive = new Archive(new MemoryStreams(0)) }: Helpers = {},
): Route[] {
  return [
    ...routesOf(QuotaService, QUOTA_GUARDS, quotaService(ledger)),
    ...routesOf(ValidatorService, VALIDATOR_GUARDS, validatorService(ledger)),
    ...routesOf(CapacityService, CAPACITY_GUARDS, capacityService(ledger, settings, meters)),
    ...routesOf(InventoryService, INVENTORY_GUARDS, inventoryService(ledger, settings.enforce)),
    ...routesOf(ApplicationSetService, APPLICATION_SET_GUARDS, applicationSetService(ledger, argoCd)),
    ...routesOf(HistoryService, HISTORY_GUARDS, historyService(ledger, archive, settings.reportLabel)),
    ...routesOf(FeedService, FEED_GUARDS, feedService(ledger)),
    ...routesOf(AdminService, ADMIN_GUARDS, {
      ...serverInfoService(ledger, settings),
      ...backupService(ledger, log),
      ...bypassService(ledger),
    }),
  ];
}
