// Room that is offered wrongly may be there for one step only, and chance would seldom ask for it just then. So a
// greedy caller looks after every step, and asks whenever more is offered than there is.
import { accountOf, roomFor, shareAccountOf, sum } from "./accounts.js";
import { unlessStale } from "./service.js";
import { shapeWords } from "./words.js";
import { amountOf, COST, quantities } from "./world/cloud.js";
import { CREDITS, GREEDY } from "./world/prices.js";
import { shareOf } from "./world/quotas.js";

/** Gives what it did, if anything. */
export async function pounce(world) {
  for (const quota of world.readableQuotas) {
    const usage = await world.usageOf(quota);
    const terms = quota.terms.filter(({ operator }) => operator === "In");
    const labels = Object.fromEntries(terms.map(({ key, values }) => [key, values[0]]));
    if (world.prices) Object.assign(labels, GREEDY);

    for (const [resource, limit] of Object.entries(quota.limits)) {
      const { all, counted, others } = accountOf(world, quota, resource);
      world.count("machines looked at", all.length);
      world.count("machines excused", [...others.values()].filter((reason) => reason !== "surge").length);

      for (const cluster of world.reachable.filter((each) => each.sharesUnder(quota))) {
        const share = shareOf(quota, { cluster, labels });
        let room = limit - sum(world, counted, resource);
        if (quota.shares?.length) {
          const sharing = shareAccountOf(world, quota, resource);
          room = Math.min(room, roomFor(world, quota, resource, sharing, share).room);
        }
        const offered = offeredTo(share, usage, resource);
        if (offered <= Math.max(0, room)) continue;
        const story = await take(world, { cluster, labels }, resource, offered, room);
        if (story) return story;
      }
    }
  }
}

/** The headroom that Quorate shows, less what it shows as kept for other shares. */
function offeredTo(share, { headroom, shares = [] }, resource) {
  const read = (amounts) => amountOf(resource, amounts[resource] ?? "0");
  return shares
    .filter(({ name }) => name !== share?.name)
    .map(({ guaranteed, used, reserved }) => Math.max(0, read(guaranteed) - read(used) - read(reserved)))
    .reduce((left, kept) => left - kept, read(headroom));
}

async function take(world, { cluster, labels }, resource, offered, room) {
  const capacity = {
    cpu: 1,
    ...(resource !== "nodes" && { [resource === COST ? CREDITS : resource]: offered }),
  };
  const facts = { labels, size: { nodes: 1, ...capacity } };
  // It must name a type that the quota selects by, and then has that type's price.
  const each = world.measure(facts, resource);
  const count = Math.floor(offered / each);
  if (count === 0 || count * each <= room) return undefined;

  const node = { labels, capacity: quantities(capacity) };
  const request = { id: "greedy", autoscaler: "greedy", asks: [{ node, count }] };
  if (!(await cluster.call("reserve", request).catch(unlessStale))?.granted) return undefined;
  for (let number = 1; number <= count; number++)
    world.addMachine(`greedy-${number}`, cluster, world.setting.lastAsk, facts);
  return `A greedy caller in ${cluster.name} asks for ${count} of ${shapeWords(node)}, and gets it.`;
}
