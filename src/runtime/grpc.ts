// What the API and Cluster Autoscaler's two plug-ins all need to serve gRPC.
import { promisify } from "node:util";
import {
  create,
  toBinary,
  type DescMessage,
  type DescMethod,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import { Server, ServerCredentials, type ServerOptions } from "@grpc/grpc-js";
import type { Certificate, KeyPair } from "./certificate.js";
import { formatAddress, type Address, type Listener } from "./listener.js";
import { within } from "./waiting.js";

export interface Port {
  readonly address: Address;
  readonly credentials: ServerCredentials;
}

export async function serveGrpc(
  { address, credentials }: Port,
  options: ServerOptions,
  register: (server: Server) => void,
): Promise<Listener> {
  // Channelz stays on, though we do not serve it: without it, `forceShutdown` does not know the open connections.
  const server = new Server(options);
  register(server);
  const port = await promisify(server.bindAsync.bind(server))(formatAddress(address), credentials);
  return {
    address: { ...address, port },
    async close(graceMs) {
      // `tryShutdown` never calls back if a connection has just broken, so it cannot be awaited without a limit.
      await within(graceMs, new Promise((resolve) => server.tryShutdown(resolve)));
      server.forceShutdown();
    },
  };
}

export function pathOf({ parent, name }: DescMethod): string {
  return `/${parent.typeName}/${name}`;
}

export function encode<M extends DescMessage>(schema: M, message: MessageInitShape<M>): Buffer {
  const bytes = toBinary(schema, create(schema, message));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Takes the place of an encoder or a decoder, for a handler that deals in bytes. */
export const asIs = (bytes: Buffer): Buffer => bytes;

/**
 * For a gRPC server that presents the certificate as it changes, or speaks plaintext if there is none.
 * With `clientCa`, in PEM, it takes only callers that have a certificate from that authority.
 */
export function serverCredentials(
  certificate: Certificate | undefined,
  clientCa?: string,
): ServerCredentials {
  if (certificate) return new RenewedCredentials(certificate, clientCa);
  if (clientCa !== undefined) throw new Error("callers' certificates can be checked only over TLS");
  return ServerCredentials.createInsecure();
}

class RenewedCredentials extends ServerCredentials {
  constructor(certificate: Certificate, ca: string | undefined) {
    const contextOf = (pair: KeyPair) => ({ ...pair, ca });
    super({ requestCert: ca !== undefined }, contextOf(certificate.current));
    certificate.onChange((pair) => this.updateSecureContextOptions(contextOf(pair)));
  }

  override _equals(other: ServerCredentials): boolean {
    return other === this;
  }
}
