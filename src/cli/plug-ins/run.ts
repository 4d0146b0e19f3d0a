import { Quorate } from "../../../clients/typescript/index.js";
import { Gate } from "../../adapters/cluster-autoscaler/gate.js";
import { SECOND } from "../../model/limits.js";
import { cannotListen, formatAddress, type Listener } from "../../runtime/listener.js";
import { isLoopback } from "../../runtime/loopback.js";
import { aborted } from "../../runtime/waiting.js";
import { serverCredentials, type Port } from "../../runtime/grpc.js";
import { followCertificate } from "../../files/certificate.js";
import { createLog } from "../../runtime/log.js";
import { Parts } from "../../runtime/parts.js";
import { readAuthority } from "../../files/pem.js";
import { trustOf } from "../flags/tls.js";
import type { PlugInFlags } from "./flags.js";

/** The autoscaler's own timeout, so that a scale-up under way gets its answer. */
const GRACE = 5 * SECOND;

interface PlugIn {
  readonly name: "expander" | "proxy";
  /** The file of the authority whose certificates callers must have. */
  readonly clientCa?: string;
  /** The risk of listening beyond loopback without checking callers, and the remedy. */
  readonly ifExposed: string;
  start(gate: Gate, port: Port): Promise<Listener>;
}

/** Runs a plug-in until it is told to stop. */
export async function runPlugIn(flags: PlugInFlags, plugIn: PlugIn): Promise<void> {
  const { listen: address, server, cluster, enforce, whenUnavailable } = flags;
  if (!isLoopback(address.host) && plugIn.clientCa === undefined && !flags.insecure)
    throw new Error(`${formatAddress(address)} is not a loopback address, so ${plugIn.ifExposed}`);

  const stopping = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"]) process.on(name, () => stopping.abort(name));
  const log = createLog(flags.logLevel);
  const parts = new Parts();
  try {
    const certificate = followCertificate(flags, log);
    parts.add(() => certificate?.stop());
    const callers = plugIn.clientCa === undefined ? undefined : readAuthority(plugIn.clientCa);
    const credentials = serverCredentials(certificate, callers);
    const client = new Quorate({ address: server, cluster, ...trustOf(flags) });
    parts.add(() => client.close());

    const gate = new Gate(client, flags, log, plugIn.name);
    const listener = await plugIn.start(gate, { address, credentials }).catch(cannotListen("--listen"));
    parts.add(() => listener.close(GRACE));
    const mode = enforce ? { mode: "enforce", whenUnavailable } : { mode: "shadow" };
    log.info({ grpc: formatAddress(listener.address), cluster, ...mode }, "listening");

    await aborted(stopping.signal);
    log.info({ signal: stopping.signal.reason as string }, "stopping");
  } finally {
    await parts.stop();
  }
}
