// An autoscaler of somebody's own, which asks the API before it adds each machine of its group.
import { HOSTNAME } from "../../../src/model/names.js";
import { anAsk } from "../../support/builders.js";
import { aLoop } from "../../support/kube-cache.js";

export function startCaller(cluster, client, { id, type, labels }, bootMs) {
  const asks = [anAsk(1, { labels, capacity: type.capacity })];
  let [wanted, launched, asksFirst] = [0, 0, true];

  function launch(annotations) {
    const name = `${id}-${launched++}`;
    return cluster.boot(name, `caller://${name}`, { ...labels, [HOSTNAME]: name }, bootMs, annotations);
  }

  const loop = aLoop(500, async () => {
    const machines = cluster.cloud.machines();
    for (const machine of machines.slice(wanted)) await cluster.terminate(machine.id);
    if (machines.length >= wanted) return;
    if (!asksFirst) return launch();
    const { granted, reservation } = await client.reserve({ asks });
    if (granted) await launch({ "quorate.dev/reservation": reservation.id });
  });
  return {
    ...loop,
    wants: (machines) => void (wanted = machines),
    stopAsking: () => void (asksFirst = false),
  };
}
