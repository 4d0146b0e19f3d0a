import type { Server } from "node:tls";
import type { Certificate } from "./certificate.js";

/** Has a server of `https`, `http2` or `tls` present the certificate as it changes. Open connections go on. */
export function presenting<S extends Server>(certificate: Certificate, server: S): S {
  server.setSecureContext(certificate.current);
  return server.once(
    "close",
    certificate.onChange((pair) => server.setSecureContext(pair)),
  );
}
