import type { Archive } from "../archive/archive.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Certificate } from "../runtime/certificate.js";
import { HOUR, SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import type { Meters } from "../runtime/meters.js";
import type { View } from "../model/records.js";
import { clusters, HUB, loadingSince } from "../quota/clusters/clusters.js";
import { Dispatcher, type Access } from "../rpc/dispatcher.js";
import { isLoopback } from "../runtime/loopback.js";
import { allRoutes } from "../rpc/routes.js";
import type { ArgoCd } from "../rpc/services/application-set.js";
import { listenGrpc } from "../rpc/transports/grpc.js";
import { listenHttp } from "../rpc/transports/http.js";
import { cannotListen, formatAddress, type Address } from "../runtime/listener.js";
import type { Settings } from "./settings.js";

export const GRACE = 3 * SECOND;

export interface Api {
  readonly grpc: Address;
  readonly http: Address;
  /** False if it was withdrawn first. */
  readonly ready: Promise<boolean>;
  /** Fails the probes and ends streams, so that callers go elsewhere. */
  withdraw(): void;
  stop(): Promise<void>;
}

export interface Extras {
  readonly certificate?: Certificate;
  readonly access?: Access;
  readonly argoCd?: ArgoCd;
  readonly meters?: Meters;
  readonly archive?: Archive;
}

/** Opens both ports. They report ready once the local cluster has been read through. */
export async function startApi(
  settings: Settings,
  ledger: Ledger,
  log: Log,
  { certificate, access, argoCd, meters, archive }: Extras = {},
): Promise<Api> {
  const localOnly = !settings.insecure && !access;
  const dispatcher = new Dispatcher(allRoutes(ledger, settings, { meters, argoCd, log, archive }), {
    localOnly,
    log,
    view: () => ledger.state,
    access,
    meters,
  });
  const withdrawn = new AbortController();
  const { signal } = withdrawn;
  const whyNotReady = (view: View = ledger.state) => {
    const sync = view.get(clusters, [HUB])?.sync ?? loadingSince(0);
    if (signal.aborted) return "the service is stopping";
    if (ledger.whyOutdated !== undefined) return ledger.whyOutdated;
    return sync.state === "loading" ? `the local cluster is LOADING: ${sync.message}` : undefined;
  };

  const http = await listenHttp(settings.httpListen, dispatcher, whyNotReady, certificate).catch(
    cannotListen("--http-listen"),
  );
  const grpc = await listenGrpc(settings.grpcListen, dispatcher, certificate).catch(
    async (error: unknown) => {
      await http.close(0);
      return cannotListen("--grpc-listen")(error);
    },
  );
  log.info({ grpc: formatAddress(grpc.address), http: formatAddress(http.address) }, "listening");

  /** Waits until readiness is as wanted, and has gRPC health say the same. False if it was withdrawn first. */
  async function become(wanted: boolean): Promise<boolean> {
    const isSo = (view: View) => (whyNotReady(view) === undefined) === wanted;
    while (!signal.aborted && !isSo(ledger.state)) await ledger.until(isSo, HOUR, signal);
    if (signal.aborted) return false;
    grpc.setServing(wanted);
    if (wanted) log.info({}, "ready");
    else log.warn({ cause: whyNotReady() }, "no longer ready");
    return true;
  }
  const ready = become(true);
  const following = ready.then(async () => {
    while ((await become(false)) && (await become(true)));
  });

  const withdraw = () => {
    withdrawn.abort();
    grpc.setServing(false);
    dispatcher.stop();
  };
  const stop = async () => {
    withdraw();
    await Promise.all([following, grpc.close(GRACE), http.close(GRACE)]);
  };
  return { grpc: grpc.address, http: http.address, ready, withdraw, stop };
}

export function requireSafeAddresses({ grpcListen, httpListen, insecure, auth, tlsCert }: Settings): void {
  const exposed = [grpcListen, httpListen].find(({ host }) => !isLoopback(host));
  if (!exposed || (auth ? tlsCert !== undefined : insecure)) return;
  const risk = auth
    ? "anyone on the way could read the callers' tokens; pass --tls-cert and --tls-key"
    : "anyone who can connect could take or give back capacity; pass --auth kubernetes, or --insecure to allow it";
  throw new Error(`${formatAddress(exposed)} is not a loopback address, so ${risk}`);
}
