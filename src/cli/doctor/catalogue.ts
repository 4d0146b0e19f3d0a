// Compares the instance types that Karpenter may pick with those whose size the service knows.
import { discover, type ApiResource } from "../../apiserver/discovery.js";
import { Field, type JsonObject } from "../../kube/fields.js";
import { claimOf } from "../../kube/karpenter/node-claim.js";
import { NODE_POOLS, projectNodePool } from "../../kube/karpenter/node-pool.js";
import { NODE_CLAIMS } from "../../kube/resources.js";
import { INSTANCE_TYPE, NODE_POOL } from "../../model/names.js";
import { NODES } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import type { Claim } from "../../quota/nodeclaims/claim.js";
import { fleetQuotasOver } from "../fleet-quotas.js";
import { atMost, counted } from "../../phrases/words.js";
import { isRead } from "../reach.js";
import { all } from "../session.js";
import { failed, ok, skipped, warning, type Outcome, type Subject } from "./check.js";

const REMEDY =
  'Add them to the catalogue, for example with "aws ec2 describe-instance-types | quorate instance-types -f -".';

export async function checkCatalogue(subject: Subject): Promise<Outcome[]> {
  const { client, cluster } = subject;
  const pools = (await listed(subject, NODE_POOLS)).map(projectNodePool);
  if (pools.length === 0) return [skipped("The cluster has no NodePool.")];
  if (!isRead(cluster)) return [skipped("The cluster has not been read.")];

  const claims = (await listed(subject, NODE_CLAIMS)).map((each) => claimOf(each));
  const known = new Set((await all(client.listInstanceTypes())).map(({ name }) => name));
  const lack = (await limitsSize(subject)) ? failed : warning;
  return pools.map(({ name, template }) => {
    // Most pools name no types. Their claims then show which ones Karpenter finds for them.
    const named = typesOf(template);
    const ofClaims = claims.filter(({ shape }) => shape.label(NODE_POOL) === name).flatMap(typesOf);
    const types = [...new Set(named.length > 0 ? named : ofClaims)];
    const unknown = types.filter((type) => !known.has(type));
    const pool = `NodePool ${quote(name)}`;
    if (unknown.length > 0)
      return lack(
        `${pool} may pick types of unknown size, which no limit on size lets through: ${atMost(5, unknown, "other").join(", ")}.`,
        REMEDY,
      );
    if (types.length > 0) return ok(`${pool} may pick ${counted(types.length, "type")}, all of known size.`);
    return known.size > 0
      ? skipped(`${pool} names no types, and has no NodeClaim that does.`)
      : lack(`${pool} may pick any type, and no type's size is known.`, REMEDY);
  });
}

function typesOf({ requirements }: Claim): readonly string[] {
  return requirements.find(({ key, operator }) => key === INSTANCE_TYPE && operator === "In")?.values ?? [];
}

async function listed({ own: { client } }: Subject, resource: ApiResource): Promise<JsonObject[]> {
  const path = await discover(client, resource);
  const items = path === undefined ? [] : new Field(await client.get(path)).at("items").items();
  return items.map(({ value }) => value as JsonObject);
}

/** Whether any quota over the cluster limits more than the number of nodes. */
async function limitsSize({ client, cluster }: Subject): Promise<boolean> {
  const ofFleet = (await fleetQuotasOver(client, [cluster])).map(({ quota }) => quota);
  const quotas = [...(await all(client.listQuotas())), ...ofFleet];
  return quotas.some(({ usage }) => Object.keys(usage?.limits ?? {}).some((resource) => resource !== NODES));
}
