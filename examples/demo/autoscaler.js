// A simulated autoscaler. Its demand rises and falls in a wave. It reserves before it adds nodes, which take a while to boot.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Quorate } from "quorate/client";
import { TYPES, write } from "./fleet.js";

const [STEP, BOOT] = [2000, 7000];
const MOST_AT_ONCE = 4;

/** `wave` is the fewest nodes that it wants, the most, and the seconds from one crest to the next. */
export async function simulate(
  { address, folder },
  { kind, cluster, team, type, wave: [fewest, most, period] },
) {
  const client = new Quorate({ address, cluster, autoscaler: `simulated-${kind}`, timeoutMs: 30_000 });
  const labels = { "node.kubernetes.io/instance-type": type, "karpenter.sh/nodepool": team, team };
  const { capacity } = TYPES[type];
  const nodes = [];
  let [booting, launched] = [0, 0];
  const publish = () =>
    write(join(folder, "members", cluster, `${team}.json`), {
      apiVersion: "v1",
      kind: "NodeList",
      items: nodes,
    });

  async function boot(reservation) {
    booting++;
    await setTimeout(BOOT * (0.5 + Math.random()));
    booting--;
    const annotations = { "quorate.dev/reservation": reservation };
    nodes.push({ metadata: { name: `${team}-${++launched}`, labels, annotations }, status: { capacity } });
    publish();
  }

  for (let seconds = 0; ; seconds += await setTimeout(STEP, STEP / 1000)) {
    const wanted = Math.round(
      fewest + ((most - fewest) * (1 + Math.sin((2 * Math.PI * seconds) / period))) / 2,
    );
    const count = Math.min(MOST_AT_ONCE, wanted - nodes.length - booting);
    if (count > 0) {
      const { allowances, reservation } = await client.reserve({
        id: `${team}-${seconds}`,
        group: team,
        asks: [{ node: { labels }, count, minCount: 1 }],
      });
      for (let slot = 0; slot < allowances[0].count; slot++) void boot(reservation.id);
    } else if (count < 0 && booting === 0) {
      nodes.shift();
      publish();
    }
  }
}
