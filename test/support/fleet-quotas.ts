import { inventoryOf } from "../../src/model/scope.js";
import { apiOf, Cluster } from "./cluster.js";
import { aFleet } from "./fleet.js";
import { aProfile } from "./fleet-objects.js";

/** A hub with the members eu/a, eu/b and us/a. `all` reads FleetQuotas as a cluster reads its own. */
export async function aFleetWith(quotas, options) {
  const names = ["eu/a", "eu/b", "us/a"];
  const fleet = await aFleet(
    names.map((name) => aProfile(name, { labels: { env: name === "eu/b" ? "test" : "prod" } })),
    options,
  );
  const members = [];
  for (const name of names) members.push(await fleet.watch(name));
  await fleet.hub.apply(...quotas);
  const [euA, euB, usA] = members;
  return { fleet, euA, euB, usA, hub: fleet.hub, all: new Cluster(fleet.hub, "*", "*") };
}

/** The API as somebody who may read one inventory. It is past the guards, which test/rpc/access.test.ts covers. */
export function asTenant({ ledger }, inventory) {
  const sees = (scope) => scope === "*" || inventoryOf(scope) === inventory;
  return apiOf(ledger, { visibility: { sees, lookAt: async () => {} } });
}
