import type { Command } from "commander";
import { filenameFlag } from "../flags/parsers.js";
import { asClient } from "../session.js";
import { printInstanceTypes } from "../instance-types/gather.js";

const EXAMPLES = `
  quorate instance-types > types.yaml                             From the machines that the service sees
  kubectl get nodes,nodeclaims -o json | quorate instance-types -f -
  aws ec2 describe-instance-types | quorate instance-types -f -`;

export function define(command: Command): void {
  command.addOption(filenameFlag('read a file, a folder or "-", with no service'));
  asClient(command, EXAMPLES, ["yaml", "json"]).action(printInstanceTypes);
}
