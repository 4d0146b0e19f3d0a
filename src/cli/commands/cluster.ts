import { Option, type Command } from "commander";
import { MINUTE } from "../../model/limits.js";
import { filenameFlag, flag, parseDuration } from "../flags/parsers.js";
import type { CreateFlags } from "../cluster/create.js";
import type { DeleteFlags } from "../cluster/delete.js";
import type { ValidateFlags } from "../cluster/validate.js";
import { FORMATS } from "../output/data.js";

const EXAMPLES = `
Examples:
  quorate cluster create -f prod.yaml -n eu
  quorate cluster validate prod -n eu
  quorate cluster delete prod -n eu`;

const CREATE_EXAMPLES = `
  quorate cluster create -f prod.yaml         In the manifest's namespace, or "default"
  quorate cluster create -f prod.yaml -n eu   In "eu", which is made if it is not there
  clusterctl generate cluster prod | quorate cluster create -f -

If an object is invalid or its name is taken, nothing is created.`;

const DELETE_EXAMPLES = `
  quorate cluster delete prod -n eu      Shows what will go, and asks
  quorate cluster delete eu/prod --yes   Does not ask

Other clusters, the namespace and any ClusterProfile stay.`;

const VALIDATE_EXAMPLES = `
  quorate cluster validate prod -n eu
  quorate cluster validate eu/prod -o json

Exits with 0 if all is well, 1 if not, and 2 if there is no such cluster or it cannot be read.`;

const NAME = "the cluster: NAME with -n, or NAMESPACE/NAME";

/** Each action loads its own code, since the Kubernetes client takes a second to. */
export function define(cluster: Command): void {
  cluster.addHelpText("after", EXAMPLES);

  const create = cluster
    .command("create")
    .description("Create the objects in a cluster's manifest")
    .addOption(filenameFlag().makeOptionMandatory());
  onHub(create, CREATE_EXAMPLES).action(async (flags: CreateFlags) => {
    await (await import("../cluster/create.js")).createCluster(flags);
  });

  const remove = cluster
    .command("delete")
    .description("Delete a Cluster with its machine groups and Machines")
    .argument("<name>", NAME)
    // It has no environment variable, since a forgotten one would consent to every deletion.
    .addOption(new Option("-y, --yes", "do not ask"))
    .addOption(
      flag("--wait <duration>", "how long Cluster API may take to remove the Cluster")
        .argParser(parseDuration)
        .default(30 * MINUTE, "30m"),
    );
  onHub(remove, DELETE_EXAMPLES).action(async (name: string, flags: DeleteFlags) => {
    await (await import("../cluster/delete.js")).deleteCluster(name, flags);
  });

  const validate = cluster
    .command("validate")
    .description("Say whether a cluster is ready and every machine has a node")
    .argument("<name>", NAME)
    .addOption(flag("-o, --output <format>", "how to print the answer").choices(FORMATS).default("table"));
  onHub(validate, VALIDATE_EXAMPLES).action(async (name: string, flags: ValidateFlags) => {
    await (await import("../cluster/validate.js")).validateCluster(name, flags);
  });
}

function onHub(command: Command, examples: string): Command {
  return command
    .addOption(flag("-n, --namespace <name>", "the cluster's namespace on the hub"))
    .addOption(flag("--kubeconfig <file>", "the hub's kubeconfig (default: $KUBECONFIG, or ~/.kube/config)"))
    .addOption(flag("--context <name>", "the context in it (default: the current one)"))
    .addHelpText("after", `\nExamples:${examples}`);
}
