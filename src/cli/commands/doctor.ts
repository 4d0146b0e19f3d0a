import type { Command } from "commander";
import { clusterContextFlag, DEFAULT_SERVICE, kubeconfigWords } from "../flags/kubeconfig.js";
import { flag } from "../flags/parsers.js";
import type { DoctorFlags } from "../doctor/check.js";
import { asClient } from "../session.js";

const EXAMPLES = `
  quorate doctor                                                     The hub, in the current context
  quorate --context hub doctor --cluster eu/prod --cluster-context eu-prod

It changes nothing: what it sends to the webhooks is a dry run. It exits with 1 if a check fails.`;

export function define(command: Command): void {
  command
    .addOption(clusterContextFlag())
    .addOption(
      flag("--service-user <name>", "who the service is in that cluster, if no chart gave it its rights"),
    );
  asClient(command, EXAMPLES).action(async (flags: DoctorFlags) => {
    // The Kubernetes client takes a while to load.
    const { doctor } = await import("../doctor/doctor.js");
    // It needs a kubeconfig anyway, so it finds the service through that unless there is a --server.
    await doctor(kubeconfigWords(flags).length > 0 ? flags : { ...flags, service: DEFAULT_SERVICE });
  });
}
