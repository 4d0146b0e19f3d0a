// A fleet with six hours of history, behind the real service in this process. Only its clock is a fake.
import { HOUR, MINUTE } from "../../src/model/limits.js";
import { setCatalogue } from "../../src/quota/counting/catalogue.js";
import { readCatalogue } from "../../src/server/catalogue-file.js";
import { aFleetQuota, anAsk, aNode, aPolicy, aQuota, GPU, someNodes, TYPE } from "../support/builders.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aMachineDeployment, aProfile } from "../support/fleet-objects.js";
import { withHistory } from "../support/history.js";
import { listening } from "../support/listening.js";
import { COST, listPrices } from "../support/prices.js";

const SIZES = { small: { cpu: 4, memory: "16Gi" }, gpu: { cpu: 48, memory: "312Gi", [GPU]: 4 } };
const of = (type, team) => ({ labels: { [TYPE]: type, team }, capacity: SIZES[type] });
const general = (limits, more) => aQuota("general", limits, { select: { [TYPE]: "small" }, ...more });

/** It would run as markup in a page, and as a formula in a spreadsheet. */
export const HOSTILE = '=1+1<img src=x onerror="document.title=1">';

export async function aFleetWithAPast(extras = {}) {
  const fleet = await aFleet();
  await fleet.hub.pass(Math.floor((Date.now() - 6 * HOUR) / MINUTE) * MINUTE - fleet.clock.time);
  const types = Object.entries(SIZES).map(([name, capacity]) => ({ name, capacity }));
  await fleet.ledger.submit(setCatalogue(readCatalogue(Buffer.from(JSON.stringify(types)), "types")), "test");
  await listPrices(fleet, [
    ["small", 0.2],
    ["gpu", 10],
  ]);
  await fleet.apply(
    aProfile("eu/prod", { displayName: "Frankfurt", version: "v1.34.1" }),
    aCapiCluster("eu/prod"),
    aMachineDeployment("eu/workers", { cluster: "prod", replicas: 0, shape: { cpu: 8, memory: "32Gi" } }),
    aProfile("us/prod", { displayName: HOSTILE, version: "v1.33.4" }),
    aProfile("us/edge", { conditions: { ControlPlaneHealthy: "False" } }),
  );
  const shares = [{ name: "inference", select: { team: "inference" }, guaranteed: { [GPU]: 4 } }];
  await fleet.hub.apply(
    aFleetQuota("gpus", { [GPU]: 20 }, { shares }),
    aFleetQuota("budget", { [COST]: 100 }),
  );
  await fleet.hub.register(aPolicy("karpenter", { allowedResources: ["nodes", "cpu", "memory", GPU] }));
  const eu = await fleet.watch("eu/prod", [
    general({ nodes: 4, memory: "256Gi" }),
    ...someNodes(2, of("small", "web")),
  ]);
  const us = await fleet.watch("us/prod", [
    general({ cpu: 40 }),
    ...someNodes(3, of("gpu", "training"), "gpu"),
  ]);

  const history = await withHistory(fleet.hub);
  const pass = async (minutes, unseen = []) => {
    await history.pass(minutes, () => fleet.pass(0, { unseen }));
    await history.record();
  };
  const reserve = (id, count, more) =>
    history.api.reserve({
      ...{ cluster: "eu/prod", id, autoscaler: "karpenter", group: "web", ttl: { seconds: 7200n } },
      ...{ asks: [anAsk(count, { ...of("small", "web"), minCount: 1 })], ...more },
    });

  await pass(60);
  await eu.apply(...someNodes(2, of("small", "web"), "later"));
  await pass(30);
  for (let turn = 0; turn < 4; turn++) await reserve(`refused-${turn}`, 3).then(() => pass(5));
  await pass(40);
  await eu.apply(
    general({ nodes: 6, memory: "256Gi" }, { generation: 2 }),
    aNode("inference", of("gpu", "inference")),
  );
  await pass(60);
  await eu.mirror.reportError({ message: "the API server is away", permanent: false });
  await pass(45, [eu]);
  await us.apply(...someNodes(2, of("small", "web")));
  await pass(100);
  await eu.apply(general({ nodes: 6, memory: "256Gi", pods: 9 }, { generation: 3 }));
  await reserve("launch", 5, { autoscaler: HOSTILE });
  await pass(5);

  const { archive } = history;
  const service = await listening(fleet.hub, { reportLabel: ["team"], extras: { archive, ...extras } });
  return { fleet, eu, us, of, url: `http://${service.addresses.http}/ui/`, stop: service.stop };
}

const PASTED = `apiVersion: quorate.dev/v1alpha1
kind: FleetQuota
metadata: { name: gpus }
spec:
  limits:
    resources: { nvidia.com/gpu: 8 }`;

/** Each page's path, and some text that it has once it is drawn in full. */
export const VIEWS = {
  overview: ["", /Raise the limit.*256 GiB/],
  quota: ["quota?cluster=eu%2Fprod&name=general&since=6h", /Peak 6.*reserved by.*Enforced/],
  "fleet-quota": ["quota?cluster=*&name=gpus", /Peak 16.*nodes of type gpu.*Enforced/],
  clusters: ["clusters", /Frankfurt.*No webhooks/],
  cluster: ["cluster?name=eu%2Fprod", /Raise the limit.*312 GiB.*launch.*MachineDeployment/],
  "what-if-nodes": ["what-if?count=3&type=small", /Where they do not/],
  "what-if-quota": [`what-if?of=quota#${new URLSearchParams({ manifest: PASTED })}`, /over together/],
  activity: ["activity", /Refused/],
  report: ["report", /Enough.*Node-hours/],
};
