// A small fleet with something of every kind in it, and what must hold of it after any input.
import assert from "node:assert/strict";
import { create, toBinary, toJson } from "@bufbuild/protobuf";
import { SCHEMA } from "../../src/server/ledger.js";
import { WatchResponseSchema } from "../../src/gen/quorate/v1/feed_pb.js";
import { formatCursor } from "../../src/ledger/cursor.js";
import { snapshotOf } from "../../src/ledger/snapshot.js";
import { asking } from "../support/assignments.js";
import { aFleetQuota, anAsk, aQuota, aReporter, someNodes } from "../support/builders.js";
import { readFeed } from "../support/feed.js";
import { aFleet } from "../support/fleet.js";
import { aMachine, aMachineDeployment, aNamespace, aProfile } from "../support/fleet-objects.js";
import { anotherReplica } from "../support/replicas.js";

/** `first` is a cursor from before the inventories. */
export async function aWorld(inventories = ["eu", "us"]) {
  const fleet = await aFleet([], { maxSurge: 1 });
  const first = formatCursor(fleet.ledger.state.cursor);
  for (const name of inventories) {
    await fleet.apply(
      aNamespace(name, { set: "production" }),
      aNamespace("team", { uid: "team", labels: asking("eu/prod", "us/prod") }),
      aProfile(`${name}/prod`, { version: "1.33.0", labels: { pool: "a" }, properties: { gpus: 4 } }),
      aProfile(`${name}/idle`),
      aMachineDeployment(`${name}/workers`, { cluster: "prod", replicas: 2, shape: { cpu: 4 } }),
      aMachine(`${name}/worker`, { cluster: "prod", owners: { MachineDeployment: "workers" } }),
    );
    const member = await fleet.watch(`${name}/prod`, [
      aQuota("all", { nodes: 12, cpu: 64 }, { uid: "uid" }),
      aQuota("pool", { nodes: 2, memory: "64Gi" }, { uid: "uid-2", select: { pool: "a" } }),
      ...someNodes(2, { labels: { pool: "a" } }),
    ]);
    await member.reserve(anAsk(2), { id: "held", claimable: true });
    await member.register(aReporter("judge", { cluster: `${name}/*` }));
    // One for each inventory, since the totals of a shared one would rightly tell of the other.
    const shares = [{ name: "a", select: { pool: "a" }, guaranteed: { nodes: 8 } }];
    const spec = { uid: "uid", clusters: { inventories: [name] }, shares };
    await fleet.hub.apply(aFleetQuota(name === "eu" ? "all" : "pool", { nodes: 40 }, spec));
  }
  return Object.assign(fleet, { first });
}

/** An answer in JSON, once it is known that both transports can send it. */
export function encoded(schema, answer) {
  const message = create(schema, answer);
  toBinary(schema, message);
  return toJson(schema, message);
}

/** Every record can be sent to a reader, and a replica that loads the store has the same ones. */
export async function assertReadable(fleet) {
  const other = await anotherReplica(fleet.hub);
  const contentOf = async ({ api, ledger }) => ({
    shown: (await readFeed(api, {})).map((message) => encoded(WatchResponseSchema, message)),
    stored: [...snapshotOf(SCHEMA, ledger.state).records],
  });
  assert.deepEqual(await contentOf(other), await contentOf(fleet));
  await other.ledger.close();
}
