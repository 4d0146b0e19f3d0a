import { createSecureContext } from "node:tls";
import { securityOf } from "../../../clients/typescript/tls.js";
import { orComplain } from "../../model/refusal.js";
import { readPem } from "../../files/pem.js";
import { trustOf } from "../flags/tls.js";

export interface ProviderFlags {
  readonly provider: string;
  readonly providerCa?: string;
  readonly providerCert?: string;
  readonly providerKey?: string;
}

/** How the proxy connects to the provider: with the files that the autoscaler's cloud-config would name. */
export function providerSecurity({ provider, providerCa, providerCert, providerKey }: ProviderFlags) {
  const { tls: trust = false } = trustOf({ ca: providerCa });
  if (providerCert === undefined && providerKey === undefined) return securityOf(provider, trust);
  if (providerCert === undefined || providerKey === undefined || providerCa === undefined)
    throw new Error("give --provider-cert, --provider-key and --provider-ca together");

  const identity = { cert: readPem(providerCert), key: readPem(providerKey) };
  const complaint = `${providerCert} and ${providerKey} are not a certificate and its key`;
  orComplain(complaint, () => createSecureContext(identity));
  return securityOf(provider, trust, identity);
}
