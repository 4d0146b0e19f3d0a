// The certificate of `--tls-cert` and `--tls-key`, for every command that listens.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import type { Certificate, KeyPair } from "../runtime/certificate.js";
import { equal } from "../model/equal.js";
import { SECOND } from "../model/limits.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import { messageOf, orComplain } from "../model/refusal.js";
import { pause } from "../runtime/waiting.js";
import { readPem } from "./pem.js";

const POLL_EVERY = SECOND / 2;

export interface CertificateFlags {
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface FollowedCertificate extends Certificate {
  stop(): void;
}

/** Undefined if the flags ask for no TLS. A bad pair fails the start; later, the last good one stays. */
export function followCertificate(
  { tlsCert, tlsKey }: CertificateFlags,
  log: Log,
): FollowedCertificate | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new Error("give both --tls-cert and --tls-key");
  return new CertificateFiles(tlsCert, tlsKey, log);
}

/** Reads both files at every look. They are small, and only their content tells whether they go together. */
class CertificateFiles implements FollowedCertificate {
  current: KeyPair;
  readonly #listeners = new Set<(pair: KeyPair) => void>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly certFile: string,
    private readonly keyFile: string,
    private readonly log: Log,
  ) {
    this.current = this.#read();
    this.#accept(this.current);
    void this.#follow();
  }

  onChange(listener: (pair: KeyPair) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #follow(): Promise<void> {
    const errors = new LogOnce(this.log, "error");
    while (await pause(POLL_EVERY, this.#stopping.signal)) {
      try {
        this.#adopt(this.#read());
        errors.reset();
      } catch (error) {
        errors.write({}, `${messageOf(error)}; the certificate stays as it was`);
      }
    }
  }

  #read(): KeyPair {
    return { cert: readPem(this.certFile), key: readPem(this.keyFile) };
  }

  #adopt(pair: KeyPair): void {
    if (equal(pair, this.current)) return;
    this.#accept(pair);
    this.current = pair;
    for (const listener of this.#listeners) listener(pair);
  }

  /** Logs that the pair will be served, or throws if it cannot be. */
  #accept(pair: KeyPair): void {
    const { certFile, keyFile } = this;
    const leaf = orComplain(`${certFile}: is not a certificate in PEM`, () => new X509Certificate(pair.cert));
    const key = orComplain(`${keyFile}: is not an unencrypted key in PEM`, () => createPrivateKey(pair.key));
    if (!leaf.checkPrivateKey(key)) throw new Error(`${keyFile}: is not the key of ${certFile}`);
    orComplain(`${certFile}: cannot be served`, () => createSecureContext(pair));
    const expires = new Date(leaf.validTo);
    const fields = { names: leaf.subjectAltName, expires: expires.toISOString() };
    if (expires.getTime() > Date.now()) this.log.info(fields, `serving the certificate ${certFile}`);
    else this.log.warn(fields, `serving the certificate ${certFile}, which has expired`);
  }
}
