import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { credentials, type ChannelCredentials, type ChannelOptions } from "@grpc/grpc-js";

/** `ca` is the certificates of the authorities to trust, in PEM. */
export type Tls = boolean | { readonly ca: string | Uint8Array };

export type TlsFault = "plaintext" | "hung-up" | "untrusted" | "misnamed" | "expired";

interface TlsError {
  readonly fault: TlsFault;
  readonly cause: string;
}

/** By what OpenSSL and Node.js say, since grpc-js passes on only their words. */
const HANDSHAKE_ERRORS: readonly (TlsError & { readonly sign: RegExp })[] = [
  {
    sign: /wrong version number|packet length too long|before secure TLS connection/,
    fault: "plaintext",
    cause: "it does not speak TLS",
  },
  { sign: /altnames|cert's CN/, fault: "misnamed", cause: "its certificate is for another name" },
  {
    sign: /certificate (has expired|is not yet valid)/,
    fault: "expired",
    cause: "its certificate has expired, or is not valid yet",
  },
  {
    sign: /self.signed certificate|unable to (verify|get)|certificate signature failure/,
    fault: "untrusted",
    cause: "its certificate is not trusted",
  },
];

/** `identity` is a certificate and its key in PEM, for a server that asks who calls. */
export function securityOf(
  address: string,
  tls: Tls,
  identity?: { readonly cert: string; readonly key: string },
): { credentials: ChannelCredentials; options?: ChannelOptions } {
  if (tls === false) return { credentials: credentials.createInsecure() };
  const ca = tls === true ? null : Buffer.from(tls.ca);
  const [key, cert] = identity ? [Buffer.from(identity.key), Buffer.from(identity.cert)] : [];
  const host = address.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  if (!isIP(host)) return { credentials: credentials.createSsl(ca, key, cert) };
  // grpc-js would send the IP address as the server's name, which TLS forbids and Node.js warns of.
  return {
    credentials: credentials.createSsl(ca, key, cert, {
      checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
    }),
    options: { "grpc.ssl_target_name_override": "quorate.invalid", "grpc.default_authority": address },
  };
}

/** What the `details` of a failed call say of TLS. */
export function tlsErrorIn(details: string, secure: boolean): TlsError | undefined {
  if (secure) return HANDSHAKE_ERRORS.find(({ sign }) => sign.test(details));
  // A TLS port has no way to tell a plaintext caller what is wrong.
  return /^No connection established.*(Last error: (null|Protocol error|Failed to connect)|ECONNRESET|EPIPE)/s.test(
    details,
  )
    ? { fault: "hung-up", cause: "it hung up at once, so it may speak only TLS" }
    : undefined;
}
