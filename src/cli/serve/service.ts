// Wires the parts together. They start in order and stop in reverse.
import { startExpiry } from "../../controllers/expiry.js";
import { Ledger } from "../../ledger/ledger.js";
import { MemoryStore } from "../../ledger/memory-store.js";
import type { Store } from "../../ledger/store.js";
import type { Log } from "../../model/log.js";
import { LOCAL } from "../../model/scope.js";
import { addCluster, HUB } from "../../quota/clusters.js";
import { quotaSchema } from "../../quota/schema.js";
import type { Address } from "../../rpc/transports/listener.js";
import { startManifests } from "../../sources/manifests/source.js";
import { Mirror } from "../../sources/mirror.js";
import { startApi } from "./api.js";
import { followValidators } from "./file-validators.js";
import type { Settings } from "./settings.js";

interface Part {
  stop(): Promise<void> | void;
}

export interface Service {
  readonly grpc: Address;
  readonly http: Address;
  readonly ledger: Ledger;
  stop(): Promise<void>;
}

export async function startService(settings: Settings, log: Log, store?: Store): Promise<Service> {
  const parts: Part[] = [];
  const stop = async () => {
    for (const part of parts.splice(0).reverse()) await part.stop();
  };

  try {
    const ledger = await Ledger.open(store ?? memoryStore(settings, log), quotaSchema, log);
    parts.push({ stop: () => ledger.close() });
    await ledger.submit(addCluster(HUB, LOCAL), "serve");
    // Before the source, so that no quota becomes enforced without them.
    parts.push(await followValidators(settings.validators, ledger, log));

    // Before the source too, so that early callers are told to wait.
    const api = await startApi(settings, ledger, log);
    parts.push(api);
    parts.push(await startSource(settings, ledger, log), startExpiry(ledger, log));
    parts.push({ stop: () => api.withdraw() });
    return { grpc: api.grpc, http: api.http, ledger, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function memoryStore({ historySize }: Settings, log: Log): Store {
  log.warn({}, "the ledger is in memory: a restart forgets reservations, verdicts and earlier generations");
  return new MemoryStore({ historyBytes: historySize });
}

async function startSource(
  { manifests, kubeconfig, context }: Settings,
  ledger: Ledger,
  log: Log,
): Promise<Part> {
  if (manifests !== undefined) {
    return startManifests({ path: manifests, mirror: new Mirror(ledger, HUB, "manifests"), log });
  }
  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../../sources/informers/kubeconfig.js");
  const { startInformers } = await import("../../sources/informers/source.js");
  const config = loadKubeConfig({ file: kubeconfig, context });
  return startInformers({ config, mirror: new Mirror(ledger, HUB, "informers"), log });
}
