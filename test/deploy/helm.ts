// Helm, with no settings of the user's, and no cluster but the one that a test gives it.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { loadAll } from "js-yaml";
import { program } from "../support/programs.js";

export const HUB_CHART = fileURLToPath(new URL("../../deploy/quorate", import.meta.url));
export const MEMBER_CHART = `${HUB_CHART}-member`;

export const IMAGE = { image: { repository: "quorate" } };

export const ALL_OFF = {
  ...IMAGE,
  replicas: 1,
  auth: { enabled: false },
  webhooks: { enabled: false },
  redis: { mode: "none" },
  networkPolicy: { enabled: false },
};

export const ALL_MONITORING = {
  serviceMonitor: { enabled: true, labels: { release: "prometheus" } },
  prometheusRule: { enabled: true, labels: { release: "prometheus" } },
  dashboard: { enabled: true },
};

export async function helm(args, values, kube = undefined) {
  const HOME = mkdtempSync(join(tmpdir(), "quorate-helm-"));
  try {
    const env = { HOME, KUBECONFIG: kube?.kubeconfig ?? join(HOME, "none") };
    const running = promisify(execFile)(await program("helm"), [...args, "--values=-"], { env });
    running.child.stdin.end(JSON.stringify(values));
    return (await running).stdout;
  } finally {
    rmSync(HOME, { recursive: true, force: true });
  }
}

/** The objects of the release that the manual uses. */
export async function render(chart, values) {
  return loadAll(await helm(["template", "quorate", chart, "--namespace=quorate"], values)).filter(Boolean);
}

/** Installs or upgrades. */
export function install(kube, chart, values, name = "quorate") {
  return helm(
    ["upgrade", "--install", name, chart, `--namespace=${name}`, "--create-namespace"],
    values,
    kube,
  );
}

export function find(objects, kind, name) {
  return objects.find((each) => each.kind === kind && each.metadata.name === name);
}
