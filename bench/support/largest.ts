// The largest legal input of every RPC and webhook. One that can be large in several ways has an input for each.
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { LIMITS } from "../../src/model/limits.js";
import { aReview } from "../../test/support/admission.js";
import { aFleetQuota, anAsk, aPolicy, aQuota, aReporter } from "../../test/support/builders.js";
import { aMachineDeployment } from "../../test/support/fleet-objects.js";
import { aNewClaim } from "../../test/support/stand-ins/karpenter.js";
import { ARGO_NAMESPACE } from "./argocd.js";
import { range } from "./rig.js";

const POOL = "karpenter.sh/nodepool";
const cluster = "local";
const pageSize = LIMITS.pageSize;
const text = (length, stem = "") => String(stem).padEnd(length, "x");
const entries = (count, entry) => Object.fromEntries(range(count, entry));

/** Each has labels that no other has, and is selected by the quotas of one pool. */
const distinctAsks = (count, labels, stem, nodes = 1) =>
  range(count, (ask) =>
    anAsk(nodes, {
      labels: { [POOL]: `pool-${ask % 50}`, ...entries(labels, (at) => [`${stem}${ask}-${at}`, "v"]) },
    }),
  );
const undecidedAsk = (labels) =>
  anAsk(1, { undecided: entries(labels, (at) => [`k${at}`, range(2000, String)]) });
const claimable = (from) =>
  range(1000, (at) => anAsk(1, { labels: { job: "a" }, capacity: { memory: from + at } }));
const absent = (count) => range(count, (at) => ({ key: `k${at}`, operator: "DoesNotExist" }));
const hostnames = (count) => ({
  key: "kubernetes.io/hostname",
  operator: "NotIn",
  values: range(count, String),
});
/** No node meets its last requirement, so every node is tried on all of them. */
const FILTER = {
  matchExpressions: [...absent(254), hostnames(400_000), { key: "none", operator: "Exists" }],
};
const LIMITS_20 = { cpu: "1", nodes: "1", ...entries(18, (at) => [`example.com/r${at}`, "1"]) };

const spec = (matchExpressions) => ({ selector: { matchExpressions }, limits: { resources: LIMITS_20 } });
const shares = range(64, (at) => ({ name: `s${at}`, selector: { matchLabels: { [POOL]: `pool-${at}` } } }));
const SPECS = {
  "170,000 requirements": { cluster, spec: spec(absent(170_000)) },
  "500,000 hostnames": { cluster, spec: spec([hostnames(500_000)]) },
  "a FleetQuota of 64 shares": { cluster: "*", spec: { ...spec([]), shares } },
};
const withSpecs = (request) =>
  Object.entries(SPECS).map(([what, each]) => ({ what, request: request(each) }));

/** About `steps` times 100 steps. */
const loop = (steps) => `[${range(steps)}].all(a, [${range(10)}].all(b, a + b >= 0))`;
const rules = (count, expression) =>
  range(count, (at) => ({ expression: expression(at), message: text(4096) }));
const ORDINARY_RULES = rules(
  16,
  (at) => `object.metadata.name != 'q${at}' && 'nodes' in object.spec.limits.resources`,
);
const LARGEST_POLICY = {
  deniedLabelKeys: range(256, (at) => text(63, at)),
  allowedResources: range(256, (at) => text(63, at)),
  rules: rules(64, (at) => `object.metadata.name != '${text(200, at)}'`),
};
const reservation = { cluster, id: "largest" };
const reporter = { cluster, validator: "reporter" };
const QUERY = {
  ...{ selector: { matchExpressions: absent(256) }, expression: loop(15), roomFor: undecidedAsk(200) },
  ...{ order: range(16, () => ({ by: { case: "room", value: true } })), limit: pageSize },
  includeUnhealthy: true,
};
const aBypass = (cluster) => ({ cluster, duration: { seconds: 3600n }, reason: text(LIMITS.nameLength) });

const reserveLargest = (call) =>
  call("Reserve", { cluster, id: "saved", asks: distinctAsks(1000, 115, "k") });
const isLastOfBackup = ({ lines }) => lines.at(-1)?.startsWith('{"sha256"');

/** A whole backup as the fewest requests. Its reservations get new ids, or the ledger would have them already. */
async function pagesOfBackup(call) {
  await reserveLargest(call);
  const all = [];
  await call("Backup", {}, { until: (answer) => (all.push(...answer.lines), isLastOfBackup(answer)) });
  const pages = [[]];
  let bytes = 0;
  for (const line of all.slice(1, -1)) {
    bytes += line.length;
    if (pages.at(-1).length === LIMITS.restoredLines || bytes > LIMITS.requestBytes - 10_000) {
      pages.push([]);
      bytes = line.length;
    }
    pages.at(-1).push(line.startsWith('{"kind":"reservation"') ? line.replace('"id":"', "$&new-") : line);
  }
  return pages.map((lines) => ({ header: all[0], lines, force: true }));
}

/**
 * In the order in which they are sent, since some build on others. `before` prepares, and is not measured. `request`
 * may be a function of the turn, for an input that is sent `times()` times. A stream is read `until` a message passes.
 */
export const CALLS = {
  CheckCapacity: [
    { what: "1,000 asks of 255 labels", request: { cluster, asks: distinctAsks(1000, 255, "k") } },
    { what: "the same in JSON", json: true, request: { cluster, asks: distinctAsks(1000, 255, "k") } },
    { what: "an ask with 512,000 choices", request: { cluster, asks: [undecidedAsk(256)] } },
  ],
  Reserve: [
    {
      what: "100 asks of 250 labels, denied, under 200 groups",
      times: () => 200,
      request: (turn) => ({
        cluster,
        id: "no",
        group: `g${turn}`,
        asks: distinctAsks(100, 250, `t${turn}-`, 1e5),
      }),
      check: ({ granted }) => !granted,
    },
    {
      what: "5,000 nodes, which take over slots of 5,000 sizes",
      before: (call) =>
        Promise.all(
          range(5, (at) =>
            call("Reserve", { cluster, id: `job-${at}`, claimable: true, asks: claimable(1 + 1000 * at) }),
          ),
        ),
      request: {
        cluster,
        id: "taker",
        asks: [anAsk(5000, { labels: { job: "a" }, capacity: { memory: "1Gi" } })],
      },
      check: ({ granted }) => granted,
    },
    {
      what: "1,000 asks of 2 MiB",
      request: { ...reservation, asks: distinctAsks(1000, 115, "k") },
      check: ({ granted }) => granted,
    },
  ],
  RenewReservation: [{ what: "that reservation", request: reservation }],
  GetReservation: [{ what: "that reservation", request: reservation }],
  ListReservations: [{ what: "a full page", request: { pageSize } }],
  ListDenials: [{ what: "a full page", request: { pageSize } }],
  Explain: [
    { what: "the fleet", request: {} },
    { what: "an ask with 512,000 choices", request: { ask: { ...undecidedAsk(256), count: 1e5 } } },
  ],
  Watch: [
    { what: "the whole state", request: {}, until: ({ cursor }) => cursor },
    { what: "the longest selector", request: { selector: FILTER }, until: ({ cursor }) => cursor },
  ],
  ReleaseReservation: [{ what: "that reservation", request: reservation }],
  RegisterValidator: [
    { what: "16 rules", request: { validator: aPolicy("ordinary", { rules: ORDINARY_RULES }) } },
    {
      what: "the largest policy, as a dry run",
      request: { validator: aPolicy("largest", LARGEST_POLICY), dryRun: true },
    },
    {
      what: "a rule that takes most of its budget, for one cluster",
      request: { validator: aPolicy("costly", { rules: rules(1, () => loop(150)) }, { cluster }) },
    },
    { what: "a reporting validator", request: { validator: aReporter("reporter") } },
  ],
  ListValidators: [{ what: "a full page", request: { pageSize } }],
  WatchReviews: [
    { what: "10,000 reviews", request: { ...reporter, cluster: "*" }, until: ({ review }) => !review },
  ],
  ReportVerdict: [
    {
      what: "the longest message",
      before: async (call) => (await call("GetQuota", { cluster, name: "quota-0" })).quota.uid,
      request: (_, uid) => ({
        ...{ ...reporter, quota: "quota-0", uid, generation: 1n, validity: Validity.INVALID },
        ...{ reason: text(253), message: text(4096) },
      }),
    },
  ],
  UnregisterValidator: [{ what: "of 10,000 verdicts", request: { cluster: "*", name: "reporter" } }],
  ValidateQuota: withSpecs(({ cluster, spec }) => ({
    cluster,
    name: "new",
    subject: { case: "spec", value: spec },
  })),
  DiffQuota: withSpecs((each) => ({ ...each, name: "new" })),
  GetQuota: [{ what: "a FleetQuota over every cluster", request: { cluster: "*", name: "all" } }],
  ListQuotas: [{ what: "a full page", request: { pageSize } }],
  ListClusterUsage: [{ what: "a full page", request: { name: "all", pageSize } }],
  GetInventory: [
    { what: "a full page", request: { pageSize } },
    { what: "a member with 1,200 quotas of 40 labels", request: { inventory: "wide" } },
  ],
  ListInventories: [{ what: "a full page", request: { pageSize } }],
  GetCluster: [{ what: "1,000 machine groups", request: { cluster: "wide/prod" } }],
  ListNodes: [
    { what: "a full page", request: { pageSize } },
    { what: "the same in JSON", json: true, request: { pageSize } },
    { what: "the longest selector", request: { selector: FILTER } },
  ],
  ListInstanceTypes: [{ what: "a full page", request: { cluster, pageSize } }],
  GetServerInfo: [{ what: "its only input", request: {} }],
  ListMachines: [{ what: "a full page", request: { pageSize } }],
  ListAssignments: [{ what: "a full page", request: { pageSize } }],
  ListEligibleClusters: [
    {
      what: "the most steps, requirements and orders",
      request: { ...QUERY, explain: true, current: range(200_000, String) },
    },
  ],
  GetParams: [
    {
      what: "the same query, with 1,000 cluster Secrets and 10,000 Applications",
      json: true,
      request: {
        applicationSetName: "set-0",
        input: { parameters: { ...QUERY, inventory: ARGO_NAMESPACE } },
      },
      check: ({ output }) => output.parameters.length === 10,
    },
  ],
  GetUsageHistory: [{ what: "a full page", request: { cluster, quota: "quota-0", pageSize } }],
  ListQuotaReports: [{ what: "a full page", request: { pageSize } }],
  ListShowback: [{ what: "a full page", request: { pageSize } }],
  ListEvents: [{ what: "a full page", request: { pageSize } }],
  StartBypass: [
    {
      what: "the 1,000th",
      async before(call) {
        await call("StartBypass", aBypass("wide/prod"));
        for (const at of range(998))
          await call("StartBypass", aBypass(`inventory-${Math.floor(at / 10)}/cluster-${at}`));
      },
      request: aBypass("*"),
    },
  ],
  GetBypass: [{ what: "among those", request: { cluster: "wide/prod" }, check: ({ bypass }) => bypass }],
  EndBypass: [
    { what: "all of those", request: { cluster: "*" }, check: ({ ended }) => ended.length === 1000 },
  ],
  Backup: [{ what: "the whole ledger", before: reserveLargest, request: {}, until: isLastOfBackup }],
  Restore: [
    {
      what: "all of that backup, by force",
      before: pagesOfBackup,
      times: (pages) => pages.length,
      request: (turn, pages) => pages[turn],
      check: ({ skipped }) => skipped.length === 0,
    },
  ],
};

/** An object is at most 1.5 MiB, which is what etcd takes. An update's review has it twice. */
const updated = (object, oldObject) => aReview(object, { oldObject });
const longQuota = (nodes) => aQuota("new", { nodes }, { selector: { matchExpressions: absent(35_000) } });
const longGroup = (replicas) =>
  aMachineDeployment("wide/group-0", {
    ...{ cluster: "prod", replicas, labels: entries(20_000, (at) => [`k${at}`, text(63)]) },
    shape: { cpu: 4, labels: range(10_000, (at) => `k${at}=v`).join() },
  });
const longClaim = aNewClaim(
  range(1400, (at) => `type-${at}`),
  {
    pool: "pool-1",
    more: range(97, (at) => ({ key: `example.com/k${at}`, operator: "In", values: range(2000, String) })),
  },
);
const named = { ...longClaim, metadata: { ...longClaim.metadata, name: "claim", uid: "claim" } };

export const REVIEWS = {
  capacityquotas: [
    { what: "35,000 requirements", review: updated(longQuota(2), longQuota(1)) },
    {
      what: "a FleetQuota of 64 shares",
      review: aReview(
        aFleetQuota(
          "new",
          { nodes: 1e6 },
          { shares: range(64, (at) => ({ name: `s${at}`, guaranteed: { nodes: 1 } })) },
        ),
      ),
    },
  ],
  "nodeclaims/narrow": [{ what: "1,400 types and 100 requirements", review: aReview(longClaim) }],
  nodeclaims: [{ what: "1,400 types and 100 requirements", review: aReview(named) }],
  scale: [{ what: "30,000 labels", review: updated(longGroup(1e5), longGroup(0)) }],
};
