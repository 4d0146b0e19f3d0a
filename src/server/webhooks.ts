import { Gate } from "../adapters/admission/gate.js";
import { admissionHandler } from "../adapters/admission/handler.js";
import { listenForReviews } from "../adapters/admission/server.js";
import type { Ledger } from "../ledger/ledger.js";
import { cannotListen, formatAddress } from "../runtime/listener.js";
import type { Log } from "../runtime/logging.js";
import { isLoopback } from "../runtime/loopback.js";
import { readWebhookKey } from "./webhook-key.js";
import { GRACE, type Extras } from "./api.js";
import type { Settings } from "./settings.js";

/** Returns the way to stop. */
export async function startWebhooks(
  settings: Settings,
  ledger: Ledger,
  log: Log,
  { certificate, meters }: Extras,
): Promise<() => Promise<void>> {
  const { webhookListen: address, webhookKey = [], enforce = [], maxSurge } = settings;
  if (!address) {
    // Fail, or the operator would believe that limits are enforced when no webhook is running.
    if (enforce.length > 0) throw new Error("--enforce is for the webhooks, so it needs --webhook-listen");
    return () => Promise.resolve();
  }
  if (!certificate) throw new Error("--webhook-listen needs --tls-cert and --tls-key");
  if (webhookKey.length === 0 && !isLoopback(address.host)) {
    throw new Error(
      `${formatAddress(address)} is not a loopback address, so anyone who can connect could hold room; pass --webhook-key`,
    );
  }

  const handler = admissionHandler(
    new Gate(ledger, enforce, maxSurge, log, meters),
    webhookKey.map(readWebhookKey),
  );
  const listener = await listenForReviews(address, certificate, handler).catch(
    cannotListen("--webhook-listen"),
  );
  log.info(
    { webhooks: formatAddress(listener.address), enforce },
    enforce.length > 0 ? "admitting" : "admitting in shadow mode",
  );
  return () => listener.close(GRACE);
}
