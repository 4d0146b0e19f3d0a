// Clusters as people name them: "prod" for "eu/prod".
import { SyncState, type Quorate } from "../../../clients/typescript/index.js";
import { inventoryOf, LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { atMost } from "../../phrases/words.js";

const MOST_CANDIDATES = 20;

/** The name or scope that the API takes. Undefined for a bare name, which only the service can place. */
export function qualified(name: string, namespace: string | undefined): string | undefined {
  if (name === "" || name === LOCAL || name.includes("/")) return name;
  if (namespace) return `${namespace}/${name}`;
  return name === "*" ? name : undefined;
}

/** The full name of the one cluster that has this bare name. */
export async function lookUp(client: Quorate, bare: string): Promise<string> {
  const { clusters } = await client.getInventory();
  // While the hub is loading, another inventory may turn out to have a cluster with the same name.
  if (clusters.some(({ name, sync }) => name === LOCAL && sync?.state === SyncState.LOADING))
    throw new Error(`the hub has not been read through yet, so ${quote(bare)} cannot be looked up`);

  const candidates = clusters
    .map(({ name }) => name)
    .filter((name) => name === `${inventoryOf(name)}/${bare}`);
  const [only] = candidates;
  if (only === undefined)
    throw new Error(`there is no cluster ${quote(bare)}; "quorate get clusters" lists the clusters`);
  if (candidates.length === 1) return only;
  const choices = atMost(MOST_CANDIDATES, candidates, "other").join(", ");
  throw new Error(`${quote(bare)} could be any of ${choices}; give the full name, or its inventory with -n`);
}
