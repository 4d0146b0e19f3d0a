// A port on loopback that leads to one of the service's pods, as `kubectl port-forward` makes. TLS to the pod starts
// here, so that the certificate is checked against the Service's name.
import { once, type EventEmitter } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { Duplex, PassThrough, pipeline } from "node:stream";
import { connect } from "node:tls";
import { PortForward } from "@kubernetes/client-node";
import type { Token } from "../../../clients/typescript/index.js";
import { readAuthority } from "../../files/pem.js";
import { Field } from "../../kube/fields.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import { messageOf } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { pause, within } from "../../runtime/waiting.js";
import { withHub, type Hub } from "../cluster/hub.js";
import type { KubeconfigFlags } from "../flags/kubeconfig.js";
import type { TrustFlags } from "../flags/tls.js";
import { Install, type ServicePod } from "./install.js";

const OPEN_WITHIN = 20 * SECOND;
const PROTOCOLS = { grpc: "h2", https: "http/1.1" };

type Port = keyof typeof PROTOCOLS;

export interface Tunnel {
  /** It takes plaintext. */
  readonly address: string;
  readonly token?: Token;
}

export function withTunnel(
  flags: KubeconfigFlags & TrustFlags,
  port: Port,
  work: (tunnel: Tunnel) => Promise<void>,
): Promise<void> {
  return withHub(flags, async (hub) => {
    const install = new Install(hub, flags.service);
    const pod = await install.readyPod();
    const ca = flags.ca === undefined ? await install.authority() : readAuthority(flags.ca);
    const token =
      flags.tokenFile === undefined ? await followToken(hub, install, pod) : { file: flags.tokenFile };
    const open = (to: ServicePod) => forward(hub, install, to, port, ca);

    // The first is opened now, so that a failure is reported with its cause. Later ones find a pod anew.
    const opened = [await open(pod)];
    const server = createServer((local) => void relay(local)).listen(0, "127.0.0.1");
    async function relay(local: Socket): Promise<void> {
      local.setNoDelay().on("error", () => undefined);
      const spare = opened.pop();
      const remote = spare?.readable
        ? spare
        : await install
            .readyPod()
            .then(open)
            .catch(() => undefined);
      if (remote) pipeline(local, remote, local, () => undefined);
      else local.destroy();
    }

    try {
      await once(server, "listening");
      await work({ address: `127.0.0.1:${(server.address() as AddressInfo).port}`, token });
    } finally {
      server.close();
    }
  });
}

async function followToken({ signal }: Hub, install: Install, pod: ServicePod): Promise<Token | undefined> {
  const first = await install.tokenFor(pod);
  if (first === undefined) return undefined;
  let latest = first;
  void (async () => {
    // If this fails for long, the service says that the token has expired.
    while (await pause(MINUTE, signal))
      latest = (await install.tokenFor(pod).catch(() => undefined)) ?? latest;
  })();
  return () => latest;
}

async function forward(
  hub: Hub,
  install: Install,
  pod: ServicePod,
  port: Port,
  ca?: string | Buffer,
): Promise<Duplex> {
  const [toPod, fromPod, errors] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const socket = Duplex.from({ readable: fromPod, writable: toPod }).on("error", () => undefined);
  // An error comes on a channel of its own, which first carries the port's number and nothing else.
  errors.on("data", (text: Buffer) => text.length > 0 && socket.destroy(new Error(text.toString())));

  async function handshake(): Promise<Duplex> {
    const ports = [pod.ports.get(port) ?? 0];
    const webSocket = (await new PortForward(hub.config).portForward(
      install.namespace,
      pod.name,
      ports,
      fromPod,
      errors,
      toPod,
    )) as EventEmitter & { terminate(): void };
    const end = () => webSocket.terminate();
    hub.signal.addEventListener("abort", end);
    socket.once("close", end);
    webSocket.once("close", () => {
      hub.signal.removeEventListener("abort", end);
      fromPod.end();
    });

    const secure = connect({ socket, ca, servername: install.host, ALPNProtocols: [PROTOCOLS[port]] });
    await once(
      secure.on("error", () => undefined),
      "secureConnect",
    );
    return secure;
  }

  try {
    const secure = await within(OPEN_WITHIN, handshake());
    if (secure) return secure;
    throw new Error("there is no answer");
  } catch (cause) {
    socket.destroy();
    throw new Error(`${hub.title}: cannot forward a port to pod ${quote(pod.name)}: ${withRemedy(cause)}`, {
      cause,
    });
  }
}

function withRemedy(error: unknown): string {
  // A refused WebSocket gives an event, and not an Error.
  const message = messageOf(error instanceof Error ? error : (error as { error: unknown }).error);
  if (message.includes("403")) return `${message}; you need "get" and "create" on pods/portforward`;
  const isUntrusted = /CERT|SIGNATURE/.test(new Field(error).at("code").text());
  return isUntrusted ? `${message}; give the authority of the service's certificate with --ca FILE` : message;
}
