// The flags that give a server its certificate, and those that connect a client to the service.
import type { Option } from "commander";
import { DEFAULT_ADDRESS, type QuorateOptions } from "../../../clients/typescript/index.js";
import { readAuthority } from "../../files/pem.js";
import { flag, parseServers } from "./parsers.js";

/** Commander gives this very list when there is no --server. */
export const UNSET_SERVER: readonly string[] = [DEFAULT_ADDRESS];

export interface TrustFlags {
  readonly ca?: string;
  readonly tls?: boolean;
  readonly tokenFile?: string;
}

export function certificateFlag(): Option {
  return flag("--tls-cert <file>", "serve over TLS with this certificate, and follow it as it changes");
}

export function keyFlag(): Option {
  return flag("--tls-key <file>", "the certificate's private key");
}

/** Where the service is, and how a client and the service trust each other. */
export function serviceFlags(): Option[] {
  return [
    flag("--server <host:port>", "the service's gRPC address, or its replicas' with commas between")
      .argParser(parseServers)
      .default(UNSET_SERVER, DEFAULT_ADDRESS),
    flag("--ca <file>", "speak TLS to the service, and trust this authority"),
    flag("--tls", "speak TLS to the service, and trust the public authorities"),
    flag("--token-file <file>", "send the token in this file, which is read again as it rotates"),
  ];
}

/** For the client library. */
export function trustOf({ ca, tls = false, tokenFile }: TrustFlags): Pick<QuorateOptions, "tls" | "token"> {
  return {
    tls: ca === undefined ? tls : { ca: readAuthority(ca) },
    token: tokenFile === undefined ? undefined : { file: tokenFile },
  };
}

/** The same flags, for another command line. */
export function trustWords({ ca, tls, tokenFile }: TrustFlags): string[] {
  return [
    ...(ca !== undefined ? ["--ca", ca] : tls ? ["--tls"] : []),
    ...(tokenFile === undefined ? [] : ["--token-file", tokenFile]),
  ];
}
