// Asks the cluster whether the service may do all that its flags need.
import { discover, fullName, type ApiResource } from "../../apiserver/discovery.js";
import { ignoreStatus } from "../../apiserver/kube-error.js";
import { Field } from "../../kube/fields.js";
import { NODE_POOLS } from "../../kube/karpenter/node-pool.js";
import {
  ASSIGNMENTS,
  CAPACITY_QUOTAS,
  FLEET_QUOTAS,
  HUB_RESOURCES,
  NAMESPACES,
  RESOURCES,
} from "../../kube/resources.js";
import { quote } from "../../model/text.js";
import { Install } from "../tunnel/install.js";
import { failed, ok, skipped, type Outcome, type Subject } from "./check.js";

const EVENTS = { group: "", versions: [], plural: "events" };
const CONFIGURATIONS = ["mutating", "validating"].map((kind) => ({
  group: "admissionregistration.k8s.io",
  versions: [],
  plural: `${kind}webhookconfigurations`,
}));

interface Need {
  readonly resource: ApiResource;
  readonly verbs: readonly string[];
  readonly subresource?: string;
  readonly name?: string;
}

interface Who {
  readonly user?: string;
  readonly groups: readonly string[];
}

function needsOf({ server, isHub }: Subject): Need[] {
  const watching = (resource: ApiResource): Need => ({ resource, verbs: ["list", "watch"] });
  const statusOf = (resource: ApiResource): Need => ({ resource, verbs: ["patch"], subresource: "status" });
  const writing = (resource: ApiResource): Need => ({ resource, verbs: ["create", "patch", "delete"] });
  const when = (isOn: boolean, ...needs: Need[]) => (isOn ? needs : []);
  return [
    ...RESOURCES.map(watching),
    { resource: EVENTS, verbs: ["get", "create", "patch"] },
    { resource: NODE_POOLS, verbs: ["get"] },
    ...when(isHub, ...[...HUB_RESOURCES, FLEET_QUOTAS].map(watching)),
    ...when(!isHub, { resource: NAMESPACES, verbs: ["get"], name: "kube-system" }),
    ...when(server.writeStatus, statusOf(CAPACITY_QUOTAS), ...when(isHub, statusOf(FLEET_QUOTAS))),
    ...when(
      server.publishLimits,
      { resource: NODE_POOLS, verbs: ["list", "watch", "patch"] },
      watching(EVENTS),
      writing(CAPACITY_QUOTAS),
    ),
    ...when(server.assignNamespaces && isHub, writing(ASSIGNMENTS), statusOf(ASSIGNMENTS)),
    ...when(server.injectWebhookTokens && isHub, ...CONFIGURATIONS.map(watching)),
  ];
}

export async function checkRights(subject: Subject): Promise<Outcome[]> {
  const who = await serviceIn(subject);
  if (!who) return [skipped("It is not known who the service is in this cluster; give --service-user.")];
  const { client } = subject.own;
  const name = quote(who.user ?? who.groups.join());

  async function lacking({ resource, verbs, subresource, name }: Need): Promise<string[]> {
    const denied: string[] = [];
    for (const verb of verbs) {
      const resourceAttributes = {
        group: resource.group,
        resource: resource.plural,
        subresource,
        name,
        verb,
      };
      const review = await client.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {
        spec: { ...who, resourceAttributes },
      });
      if (new Field(review).at("status").at("allowed").value !== true) denied.push(verb);
    }
    // No right is needed to a kind that the cluster does not have.
    if (denied.length === 0 || (await discover(client, resource)) === undefined) return [];
    return [`${denied.join(", ")} ${fullName(resource)}${subresource ? `/${subresource}` : ""}`];
  }

  const lacks = (await Promise.all(needsOf(subject).map(lacking))).flat();
  const remedy = subject.isHub
    ? "Upgrade the release, which restores its ClusterRole, or add that to your own."
    : "Upgrade the member chart with the rbac values that match the hub's flags, or add that to your own role.";
  return lacks.length > 0
    ? lacks.map((lack) => failed(`${name} may not ${lack}.`, remedy))
    : [ok(`${name} has what the service's flags need.`)];
}

/** On the hub, the pods' account. In a member, the first subject of the member chart's binding. */
async function serviceIn({ flags, isHub, hub, own }: Subject): Promise<Who | undefined> {
  if (flags.serviceUser !== undefined) return userNamed(flags.serviceUser);
  const install = new Install(hub, flags.service);
  if (isHub) {
    const pod = await install.readyPod().catch(() => undefined);
    return pod && userNamed(`system:serviceaccount:${install.namespace}:${pod.serviceAccount}`);
  }
  const path = `/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/${install.name}-member`;
  const [first] = new Field(await own.client.get(path).catch(ignoreStatus(404))).at("subjects").items();
  if (!first) return undefined;
  const [kind, name] = [first.at("kind").text(), first.at("name").text()];
  if (kind === "Group") return { groups: [name] };
  return userNamed(kind === "User" ? name : `system:serviceaccount:${first.at("namespace").text()}:${name}`);
}

/** With the groups that an API server would put it in. */
function userNamed(user: string): Who {
  const namespace = /^system:serviceaccount:([^:]+):/.exec(user)?.[1];
  const ofAccounts =
    namespace === undefined ? [] : ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  return { user, groups: ["system:authenticated", ...ofAccounts] };
}
