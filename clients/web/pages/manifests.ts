// The quotas in some pasted YAML or JSON.
import { fromJsonString } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { loadAll } from "js-yaml";
import { messageOf } from "../../../src/model/refusal.js";
import { QuotaSpecSchema, type QuotaSpec } from "../api/schema.js";

export interface Pasted {
  readonly name: string;
  readonly isFleetQuota: boolean;
  readonly spec: QuotaSpec;
}

interface Manifest {
  readonly kind?: unknown;
  readonly metadata?: { readonly name?: unknown } | null;
  readonly spec?: unknown;
  readonly items?: unknown;
}

export function quotasIn(text: string): Pasted[] {
  try {
    const quotas = loadAll(text)
      .flatMap(objectsIn)
      .filter(({ kind }) => kind === "CapacityQuota" || kind === "FleetQuota");
    if (quotas.length === 0) throw new Error("the text has no CapacityQuota or FleetQuota");
    return quotas.map(quotaIn);
  } catch (error) {
    throw new ConnectError(messageOf(error), Code.InvalidArgument);
  }
}

function objectsIn(document: unknown): Manifest[] {
  if (typeof document !== "object" || document === null) return [];
  const { items } = document as Manifest;
  return Array.isArray(items) ? items.flatMap(objectsIn) : [document];
}

/** The API's spec has the fields of the CRDs, with every quantity as text. */
function quotaIn({ kind, metadata, spec }: Manifest): Pasted {
  const name = metadata?.name;
  if (typeof name !== "string") throw new Error("a quota has no metadata.name");
  const json = JSON.stringify(spec ?? {}, (_, value: unknown) =>
    typeof value === "number" ? String(value) : value,
  );
  return { name, isFleetQuota: kind === "FleetQuota", spec: fromJsonString(QuotaSpecSchema, json) };
}
