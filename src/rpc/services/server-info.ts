import type { AdminService } from "../../gen/quorate/v1/admin_pb.js";
import type { Ledger } from "../../ledger/ledger.js";
import { LOCAL } from "../../model/scope.js";
import { VERSION } from "../../runtime/package.js";
import type { Handlers } from "../handler.js";

export interface ShownSettings {
  readonly writeStatus?: boolean;
  readonly publishLimits?: boolean;
  readonly assignNamespaces?: boolean;
  readonly injectWebhookTokens?: boolean;
  readonly redis?: string;
}

export function serverInfoService(
  ledger: Ledger,
  { writeStatus, publishLimits, assignNamespaces, injectWebhookTokens, redis }: ShownSettings,
): Pick<Handlers<typeof AdminService>, "getServerInfo"> {
  async function storeInfo() {
    const [error, problems] = await Promise.all([ledger.storeError(), ledger.storeRisks().catch(() => [])]);
    return { redis: redis !== undefined, error, problems };
  }

  return {
    async getServerInfo(_, { visibility }) {
      const store = visibility.sees(LOCAL) ? await storeInfo() : undefined;
      return { version: VERSION, writeStatus, publishLimits, assignNamespaces, injectWebhookTokens, store };
    },
  };
}
