// A state is a word with a sign before it. Its colour only repeats them.
import type { ReactNode } from "react";
import { word } from "../../../src/phrases/words.js";
import { Health, Mode, SyncState, Validity, type Sync } from "../api/schema.js";

export type Tone = "good" | "warning" | "bad" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function ValidityBadge({ validity }: { validity: Validity }) {
  const tone = validity === Validity.VALID ? "good" : validity === Validity.INVALID ? "bad" : "warning";
  return <Badge tone={tone}>{word(Validity, validity)}</Badge>;
}

export function HealthBadge({ health }: { health: Health }) {
  const tone = health === Health.HEALTHY ? "good" : health === Health.UNHEALTHY ? "bad" : "plain";
  return <Badge tone={tone}>{word(Health, health)}</Badge>;
}

export function SyncBadge({ sync }: { sync: Sync | undefined }) {
  const state = sync?.state ?? SyncState.UNSPECIFIED;
  const tone = state === SyncState.CURRENT ? "good" : state === SyncState.STALE ? "bad" : "plain";
  return <Badge tone={tone}>{word(SyncState, state)}</Badge>;
}

export function ModeBadge({ mode }: { mode: Mode }) {
  if (mode === Mode.OFF) return <Badge tone="plain">No webhooks</Badge>;
  return <Badge tone={mode === Mode.ENFORCED ? "good" : "warning"}>{word(Mode, mode)}</Badge>;
}
