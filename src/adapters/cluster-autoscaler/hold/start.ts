// The expander with `--hold`: the holder, and what feeds it between the autoscaler's calls.
import type { Gate } from "../gate.js";
import { follow, type Following, type ReadConfigMap } from "./config-maps.js";
import { Holder } from "./chooser.js";
import { parsePriorities, type Preference } from "./preferences.js";
import { parseStatus, StatusHistory } from "./status.js";

export interface HoldSettings {
  readonly prefer: readonly Preference[];
  readonly ttl: number;
  readonly statusConfigMapName: string;
  /** Undefined if there is no way to the autoscaler's cluster. */
  readonly readConfigMap?: ReadConfigMap;
}

const UNTIL_TTL = "room that the autoscaler does not use is held until --ttl ends";

/** It works until the signal aborts. */
export function startHolder(gate: Gate, settings: HoldSettings, signal: AbortSignal): Holder {
  // A first call to the service costs far more CPU time than later ones. In a throttled container it can make us miss
  // the autoscaler's deadline, and the scale-up then goes ahead with nothing reserved. So make that call now.
  gate.client.getCluster({}, { signal }).catch(() => undefined);
  const holder = new Holder(gate, settings);
  const history = new StatusHistory();
  const status: Following = {
    name: settings.statusConfigMapName,
    key: "status",
    meanwhile: UNTIL_TTL,
    async use(text) {
      const latest = parseStatus(text);
      if (!history.add(latest)) return;
      await holder.noteLoop(latest.time);
      await holder.scaleUps.releaseUnused(history);
    },
  };
  const priorities: Following = {
    name: "cluster-autoscaler-priority-expander",
    key: "priorities",
    meanwhile: "the priorities stay as they were",
    use: (text) => void (holder.priorities = parsePriorities(text)),
  };

  const { readConfigMap, prefer } = settings;
  if (!readConfigMap) gate.log.warn({}, `this is not a pod and there is no --kubeconfig, so ${UNTIL_TTL}`);
  else
    for (const each of prefer.includes("priority") ? [status, priorities] : [status])
      void follow(readConfigMap, each, gate.log, signal);
  return holder;
}
