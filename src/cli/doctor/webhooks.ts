// Sends a dry run through the real API server to each webhook.
import { Mode } from "../../../clients/typescript/index.js";
import { parsePath, type Webhook } from "../../adapters/admission/paths.js";
import { clusterInAnswer, PROBE_ANNOTATION } from "../../adapters/admission/probe.js";
import { discover } from "../../apiserver/discovery.js";
import { CLUSTER_API } from "../../kube/cluster-api.js";
import { Field, type JsonObject } from "../../kube/fields.js";
import { CAPACITY_QUOTAS, FLEET_QUOTAS, NODE_CLAIMS, type Resource } from "../../kube/resources.js";
import { inventoryOf, LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { reasonOf, type Hub } from "../cluster/hub.js";
import { failed, ok, skipped, warning, type Outcome, type Subject } from "./check.js";

const DRY_RUN = { dryRun: "All" };
const QUOTA = { limits: { resources: { nodes: 1 } } };
const CLAIM = { nodeClassRef: { group: "quorate.dev", kind: "Doctor", name: "doctor" }, requirements: [] };
const CHECK_THE_WAY =
  "Check its caBundle and its token, and that the API server can reach the service's port 7422.";

type Metadata = { readonly annotations: JsonObject };

interface Probe {
  readonly title: string;
  readonly webhook: Webhook;
  readonly at: Hub;
  /** The cluster that the webhook should take its caller for. */
  readonly caller: string;
  /** Gives the reason if there is nothing to send. */
  send(metadata: Metadata): Promise<string | undefined>;
}

export async function checkWebhooks(subject: Subject): Promise<Outcome[]> {
  const { client, cluster, isHub, hub, own } = subject;
  const [enforcement] = (await client.explain({})).clusters;
  if (enforcement?.mode === Mode.OFF) return [skipped("The service runs no webhooks.")];

  const creating = (title: string, webhook: Webhook, kind: Resource, spec: JsonObject): Probe => ({
    ...{ title, webhook, at: own, caller: cluster.name },
    send: (metadata) => create(own, kind, metadata, spec),
  });
  const probes = [
    creating("CapacityQuotas", "capacityquotas", CAPACITY_QUOTAS, QUOTA),
    ...(isHub ? [creating("FleetQuotas", "capacityquotas", FLEET_QUOTAS, QUOTA)] : []),
    creating("narrowing NodeClaims", "nodeclaims/narrow", NODE_CLAIMS, CLAIM),
    creating("admitting NodeClaims", "nodeclaims", NODE_CLAIMS, CLAIM),
    {
      title: "Cluster API scale-ups",
      webhook: "scale",
      at: hub,
      caller: LOCAL,
      send: (metadata) => scaleUp(subject, metadata),
    } satisfies Probe,
  ];
  const isEnforced = enforcement?.mode === Mode.ENFORCED;
  return [
    ...(await Promise.all(probes.map((probe) => outcomeOf(probe, subject)))),
    ...(isEnforced
      ? []
      : [
          warning(
            "They are in shadow mode, and refuse nothing.",
            'When you are ready, name the cluster in the chart\'s "enforce", and end any bypass.',
          ),
        ]),
  ];
}

async function outcomeOf(probe: Probe, { client }: Subject): Promise<Outcome> {
  const hook = `The webhook for ${probe.title}`;
  try {
    const unsent = await probe.send({ annotations: { [PROBE_ANNOTATION]: probe.webhook } });
    if (unsent !== undefined) return skipped(`${hook}: ${unsent}.`);
  } catch (error) {
    // A path holds a token, and the API server quotes it.
    const reason = reasonOf(error).replace(/\/\w+(?=\/admission\/)/g, "/TOKEN");
    const caller = clusterInAnswer(reason);
    if (caller === undefined)
      return failed(
        `${hook} was not reached: ${reason}`,
        reason.includes("failed calling webhook") ? CHECK_THE_WAY : "Fix that, and run this again.",
      );
    const identityOf = async (cluster: string) =>
      (await client.getCluster({ cluster }).catch(() => undefined))?.cluster?.identity;
    const [seen, meant] = await Promise.all([caller, probe.caller].map(identityOf));
    if (caller === probe.caller || (seen && seen === meant)) return ok(`${hook} answers a dry run.`);
    return failed(
      `${hook} takes this cluster for ${quote(caller)}.`,
      `Set the member chart's webhooks.cluster to ${probe.caller}, with that cluster's token.`,
    );
  }
  return (await isConfigured(probe))
    ? failed(
        `${hook} is configured, but a dry run went past it.`,
        `${CHECK_THE_WAY} Under failurePolicy Ignore, only the API server's log has the cause.`,
      )
    : failed(`${hook} is not configured.`, "Turn it on in the chart's webhooks, and upgrade the release.");
}

async function create(
  { client }: Hub,
  kind: Resource,
  metadata: Metadata,
  spec: JsonObject,
): Promise<string | undefined> {
  const path = await discover(client, kind);
  if (path === undefined) return `the cluster has no ${kind.kind} CRD`;
  const apiVersion = path.split("/").slice(2, 4).join("/");
  await client.create(
    path,
    { apiVersion, kind: kind.kind, metadata: { ...metadata, generateName: "doctor-" }, spec },
    DRY_RUN,
  );
  return undefined;
}

/** It adds a replica to a group that exists, because Cluster API's own webhooks would refuse one that we made up. */
async function scaleUp(
  { hub: { client }, cluster }: Subject,
  metadata: Metadata,
): Promise<string | undefined> {
  const groups = { group: CLUSTER_API, versions: [], plural: "machinedeployments" };
  const all = await discover(client, { ...groups, namespace: inventoryOf(cluster.name) });
  const [group] =
    all === undefined ? [] : new Field(await client.get(all, { limit: "1" })).at("items").items();
  if (!group) return "there is no MachineDeployment to try it on";
  const [namespace, name] = [
    group.at("metadata").at("namespace").text(),
    group.at("metadata").at("name").text(),
  ];
  const path = `/apis/${group.at("apiVersion").text()}/namespaces/${namespace}/${groups.plural}/${name}`;
  await client.mergePatch(
    path,
    { metadata, spec: { replicas: group.at("spec").at("replicas").wholeNumber() + 1 } },
    DRY_RUN,
  );
  return undefined;
}

async function isConfigured({ at: { client }, webhook }: Probe): Promise<boolean> {
  const kind = webhook === "nodeclaims/narrow" ? "mutating" : "validating";
  const list = new Field(
    await client.get(`/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`),
  );
  const configs = list
    .at("items")
    .items()
    .flatMap((each) =>
      each
        .at("webhooks")
        .items()
        .map((hook) => hook.at("clientConfig")),
    );
  return configs.some((config) => {
    const path = URL.parse(config.at("url").text())?.pathname ?? config.at("service").at("path").text();
    return parsePath(path)?.webhook === webhook;
  });
}
