import type { Server } from "node:tls";

/** In PEM. */
export interface KeyPair {
  /** The server's certificate, then any that lead to its authority. */
  readonly cert: string;
  readonly key: string;
}

/** What a server presents. It changes when it is renewed, and is always fit to be served. */
export interface Certificate {
  readonly current: KeyPair;
  /** Returns the way to stop listening. */
  onChange(listener: (pair: KeyPair) => void): () => void;
}

/** Has a server of `https`, `http2` or `tls` present the certificate as it changes. Open connections go on. */
export function presenting<S extends Server>(certificate: Certificate, server: S): S {
  server.setSecureContext(certificate.current);
  return server.once(
    "close",
    certificate.onChange((pair) => server.setSecureContext(pair)),
  );
}
