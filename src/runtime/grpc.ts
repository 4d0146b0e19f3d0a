import { ServerCredentials } from "@grpc/grpc-js";
import type { Certificate, KeyPair } from "./certificate.js";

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
