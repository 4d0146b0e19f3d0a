// Wires the parts together.
import { Outbox } from "../archive/outbox.js";
import { keepRecording } from "../archive/recorder.js";
import { keepExpiring } from "../controllers/expiry.js";
import { keepRejudging } from "../controllers/rejudging.js";
import { Candidate, type Duty } from "../ledger/lease.js";
import { recompute } from "../ledger/recompute.js";
import { FLEET_RECOMPUTATIONS } from "../fleet/schema.js";
import type { Log } from "../runtime/logging.js";
import { keepAudit } from "../telemetry/audit.js";
import { Metrics } from "../telemetry/metrics.js";
import { followCertificate } from "../files/certificate.js";
import { openAccess } from "./access.js";
import { requireSafeAddresses, startApi, type Api } from "./api.js";
import { openArchive } from "./archive.js";
import { openArgoCd } from "./argocd.js";
import { followFiles } from "./files.js";
import { openHubProbe } from "./hub-probe.js";
import { openLedger } from "./ledger.js";
import { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";
import { openSource } from "./source.js";
import { startWebhooks } from "./webhooks.js";

export type Service = Pick<Api, "grpc" | "http" | "ready" | "stop">;

/** `signal` gives up a start that is waiting for the store. */
export async function startService(settings: Settings, log: Log, signal: AbortSignal): Promise<Service> {
  requireSafeAddresses(settings);
  const parts = new Parts();
  try {
    const certificate = followCertificate(settings, log);
    parts.add(() => certificate?.stop());
    const access = await openAccess(settings, parts);
    const { archive, makeRoom } = await openArchive(settings, parts);
    const ledger = await openLedger(settings, parts, log, signal, makeRoom);
    const outbox = new Outbox(archive);
    parts.add(() => outbox.send());
    const extras = {
      certificate,
      access,
      argoCd: await openArgoCd(settings, parts),
      archive,
      meters: new Metrics(ledger, outbox),
    };
    keepAudit(ledger, log);
    const commitFiles = await followFiles(settings, ledger, parts, log);

    parts.add(await startWebhooks(settings, ledger, log, extras));
    // Before the source, so that early callers are told to wait.
    const api = await startApi(settings, ledger, log, extras);
    parts.add(() => api.stop());
    const mirrorSource = await openSource(settings, parts, log, extras.meters, ledger.lastHeard);

    const duty: Duty = async (term) => {
      // First, so that no quota is judged, and no claim counted, without them.
      await commitFiles(term);
      await recompute(term, FLEET_RECOMPUTATIONS, log);
      await Promise.all([
        mirrorSource(term),
        keepExpiring(term, log),
        keepRejudging(term, log),
        keepRecording(ledger, archive, settings.reportLabel ?? [], log, term.signal),
      ]);
    };
    const candidate = new Candidate(ledger, duty, log, await openHubProbe(settings));
    parts.add(() => candidate.stop());
    parts.add(() => api.withdraw());
    return { ...api, stop: () => parts.stop() };
  } catch (error) {
    await parts.stop();
    throw error;
  }
}
