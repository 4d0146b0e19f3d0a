import { join } from "node:path";
import { DEFAULT_ADDRESS } from "../../clients/typescript/index.js";
import { SECOND } from "../model/limits.js";
import { aborted } from "../runtime/waiting.js";
import { formatAddress } from "../runtime/listener.js";
import { print } from "./output/terminal.js";
import { shellWord } from "../phrases/words.js";
import { PACKAGE_ROOT } from "../runtime/package.js";
import { createLog } from "../runtime/log.js";
import { startService, type Service } from "../server/service.js";
import type { Settings } from "../server/settings.js";

const STOP_WITHIN = 9 * SECOND;

/** Runs the service until it is told to stop. */
export async function serve(given: Settings): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  for (const name of ["SIGTERM", "SIGINT"]) process.on(name, () => stopping.abort(name));
  const log = createLog(given.logLevel, given.logFormat);
  const hasSource =
    given.manifests ?? given.kubeconfig ?? given.context ?? process.env.KUBERNETES_SERVICE_HOST;

  let service: Service;
  try {
    service = await startService(hasSource === undefined ? withExample(given) : given, log, signal);
  } catch (error) {
    if (error === signal.reason) return;
    throw error;
  }
  if (hasSource === undefined || given.logFormat === "text")
    void service.ready.then((ready) => ready && print(greeting(service, given, hasSource === undefined)));
  await aborted(signal);
  log.info({ signal: signal.reason as string }, "stopping");
  setTimeout(() => {
    log.error({}, "stopping has taken too long; exiting");
    process.exit(1);
  }, STOP_WITHIN).unref();
  await service.stop();
}

function withExample(given: Settings): Settings {
  return {
    manifests: join(PACKAGE_ROOT, "examples/fleet"),
    validators: join(PACKAGE_ROOT, "examples/validators.yaml"),
    prices: join(PACKAGE_ROOT, "examples/prices.yaml"),
    ...given,
    // A forgotten --kubeconfig must not put the example's nodes in the place of a real fleet's.
    redisPrefix: `${given.redisPrefix}:example`,
  };
}

function greeting({ grpc, http }: Service, { tlsCert }: Settings, isExample: boolean): string[] {
  const [server, url] = [formatAddress(grpc), `${tlsCert ? "https" : "http"}://${formatAddress(http)}`];
  // In a checkout, the program is not on the PATH.
  const quorate = process.env.npm_lifecycle_event ? "npx quorate" : "quorate";
  const trust = (flag: string) => (tlsCert ? ` ${flag} ${shellWord(tlsCert)}` : "");
  const aim = (server === DEFAULT_ADDRESS ? "" : ` --server ${shellWord(server)}`) + trust("--ca");
  const reserve = "reserve --like general-1 --count 8 --min-count 1";
  return [
    `Quorate is serving${isExample ? " the example fleet" : ""}: gRPC on ${server}, JSON on ${url}.`,
    `The console is at ${url}/ui/`,
    "Ctrl-C stops it. In another terminal, try:",
    "",
    ...["get quotas", ...(isExample ? [reserve] : []), "why", "watch"].map(
      (call) => `  ${quorate} ${call}${aim}`,
    ),
    `  curl${trust("--cacert")} ${url}/quorate.v1.QuotaService/ListQuotas -H 'Content-Type: application/json' -d '{}'`,
  ];
}
