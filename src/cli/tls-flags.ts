// The flags by which a server has a certificate, and those by which a client trusts one.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Option } from "commander";
import type { Tls } from "../../clients/typescript/index.js";
import { FileError } from "../sources/files/file-error.js";
import { unreadable } from "../sources/files/listing.js";
import { flag } from "./flags.js";

export interface CertificateFlags {
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface TrustFlags {
  readonly ca?: string;
  readonly tls?: boolean;
}

export function certificateFlag(): Option {
  return flag("--tls-cert <file>", "serve over TLS with this certificate, and follow it as it changes");
}

export function keyFlag(): Option {
  return flag("--tls-key <file>", "the certificate's private key");
}

export function caFlag(): Option {
  return flag("--ca <file>", "speak TLS to the service, and trust this authority");
}

export function tlsFlag(): Option {
  return flag("--tls", "speak TLS to the service, and trust the public authorities");
}

export function trustOf({ ca, tls = false }: TrustFlags): Tls {
  return ca === undefined ? tls : { ca: readAuthority(ca) };
}

/** The same flags, for another command line. */
export function trustWords({ ca, tls }: TrustFlags): string[] {
  if (ca !== undefined) return ["--ca", ca];
  return tls ? ["--tls"] : [];
}

/** OpenSSL takes any text for a list of authorities, and then trusts nobody. */
export function readAuthority(file: string): string {
  const pem = readPem(file);
  try {
    new X509Certificate(pem);
  } catch {
    throw new FileError({ file }, "is not a certificate in PEM");
  }
  return pem;
}

export function readPem(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw unreadable(file, error);
  }
}
