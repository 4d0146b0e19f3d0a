import type { Command } from "commander";

type Entry = [description: string, load: () => Promise<{ define: (command: Command) => void }>];

/** Every command, in the order of `--help`. Each is loaded only when it is named, so that the program starts quickly. */
export const COMMANDS: Record<string, Entry> = {
  serve: ["Run the service", () => import("./commands/serve.js")],
  get: ["List quotas, reservations, nodes, clusters and the other kinds", () => import("./commands/get.js")],
  describe: [
    "Show all that is known of a quota, a fleet quota or a cluster",
    () => import("./commands/describe.js"),
  ],
  why: ["Say why a cluster is not growing, and what to do about it", () => import("./commands/why.js")],
  doctor: [
    "Check an install from end to end, and say how to fix what is wrong",
    () => import("./commands/doctor.js"),
  ],
  ui: ["Open the web console of a service in a cluster", () => import("./commands/ui.js")],
  history: ["Draw a quota's use over time, or list what has happened", () => import("./commands/history.js")],
  report: [
    "Give each quota's peak and refusals, or what each cluster or team has used",
    () => import("./commands/report.js"),
  ],
  validate: ["Judge quotas before they are applied", () => import("./commands/validate.js")],
  diff: ["Say what applying quotas would change", () => import("./commands/diff.js")],
  validator: ["Register or remove validators", () => import("./commands/validator.js")],
  check: ["Say whether new nodes would fit, and hold nothing", () => import("./commands/capacity.js")],
  reserve: ["Hold room for new nodes", () => import("./commands/capacity.js")],
  release: ["Give back the slots that no node has filled", () => import("./commands/capacity.js")],
  eligible: [
    "List the clusters that meet every requirement, best first",
    () => import("./commands/eligible.js"),
  ],
  watch: ["Follow every change, through outages and restarts", () => import("./commands/watch.js")],
  cluster: [
    "Create, delete and validate Cluster API clusters, through your own kubeconfig",
    () => import("./commands/cluster.js"),
  ],
  "instance-types": [
    'Print a catalogue for "serve --instance-types"',
    () => import("./commands/instance-types.js"),
  ],
  prices: [
    'Print a price list for "serve --prices", from what AWS or Azure publishes',
    () => import("./commands/prices.js"),
  ],
  expander: [
    "Keep Cluster Autoscaler within the quotas, as its gRPC expander",
    () => import("./commands/expander.js"),
  ],
  proxy: [
    "Keep Cluster Autoscaler within the quotas, in front of its externalgrpc provider",
    () => import("./commands/proxy.js"),
  ],
  "webhook-url": [
    "Print a cluster's webhook paths, with its token",
    () => import("./commands/webhook-url.js"),
  ],
  bypass: [
    "Stop enforcing in a cluster or the whole fleet, for a time",
    () => import("./commands/bypass.js"),
  ],
  backup: ["Save what the clusters cannot give back if Redis is lost", () => import("./commands/backup.js")],
  restore: ["Bring a backup into a new ledger", () => import("./commands/backup.js")],
  unpublish: [
    "Remove all that --publish-limits has written to one cluster; needs no service",
    () => import("./commands/unpublish.js"),
  ],
  version: ["Print the versions of this program and of the service", () => import("./commands/version.js")],
  completion: [
    "Print a script that has a shell complete commands and flags",
    () => import("./commands/completion.js"),
  ],
};
