// With 1,400 types, priced in 3 regions on demand and as spot.
import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectClaim } from "../../src/kube/karpenter/node-claim.js";
import { setCatalogue } from "../../src/quota/counting/catalogue.js";
import { admitClaim } from "../../src/quota/nodeclaims/admit.js";
import { setPrices } from "../../src/quota/prices/price-list.js";
import { readCatalogue } from "../../src/server/catalogue-file.js";
import { readPrices } from "../../src/server/prices-file.js";
import { aQuota, TYPE } from "../../test/support/builders.js";
import { aCluster } from "../../test/support/cluster.js";
import { eventually } from "../../test/support/eventually.js";
import { FULL_CATALOGUE, fullPriceList } from "../../test/support/full-lists.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { COST } from "../../test/support/prices.js";
import { QUORATE } from "../../test/support/service.js";
import { aNewClaim } from "../../test/support/stand-ins/karpenter.js";
import { compare, percentiles } from "../support/measure.js";
import { aLeanNode } from "../support/objects.js";
import { rounded } from "../support/report.js";
import { PROFILING, range } from "../support/rig.js";

const CALLS = 600;

/**
 * The ledger's command for a claim, in this process and without a commit. No two claims list the same 600 types, so
 * that none finds its price worked out already. Each may be spot or on demand, in any region.
 */
export async function cost(rig, report) {
  const types = readCatalogue(Buffer.from(JSON.stringify(FULL_CATALOGUE)), "types");
  const prices = await readPrices(Buffer.from(fullPriceList()), "prices");
  const aClaim = (turn) => {
    const names = range(600, (index) => types[(turn + index * 3) % types.length].name);
    return projectClaim(aNewClaim(names, { capacityTypes: ["on-demand", "spot"] }));
  };
  const claims = range(CALLS * 1.5, aClaim);

  async function under(limits, mustNarrow) {
    const { ledger } = await aCluster([aQuota("all", limits)]);
    await ledger.submit(setCatalogue(types), "bench");
    await ledger.submit(setPrices(prices), "bench");
    const request = { cluster: "local", autoscaler: "bench", id: "claim", mayNarrow: true, maxSurge: 0 };
    const call = (turn) => {
      const { hold, restrictions } = ledger.preview(admitClaim({ ...request, claim: claims[turn] })).answer;
      assert.deepEqual([hold, restrictions.length > 0], ["claim", mustNarrow]);
    };
    return { call, pids: [process.pid], calls: CALLS };
  }

  // Either tight limit leaves about half of the types.
  for (const [room, cpu, hourly, mustNarrow] of [
    ["with ample room", 1e6, 1e6, false],
    ["that must be narrowed", 20, "1.2", true],
  ]) {
    const sides = {
      [`A claim ${room}, under a cost limit`]: await under({ [COST]: hourly }, mustNarrow),
      [`A claim ${room}, under a CPU limit`]: await under({ cpu }, mustNarrow),
    };
    const [byCost, byCpu] = Object.values(report.measured("", await compare(sides, { rounds: 20 })));
    report.ratio(
      `A claim of 600 types ${room}: CPU time under a cost limit, over a CPU limit's`,
      "gRPC",
      byCost.cpu / byCpu.cpu,
      { atMost: 1.3 },
    );
  }
}

/**
 * The service, with Redis, 50,000 nodes of all types and 10 cost limits that each count every node. Every price in its
 * file changes, 7 times. The figure is the most CPU time that its thread spends in one turn of the event loop.
 */
export async function repricing(rig, report) {
  const [file, turns] = ["prices.yaml", "turns"].map((name) => join(rig.folder, name));
  const nodes = range(50_000, aLeanNode);
  for (const [index, { metadata }] of nodes.entries())
    metadata.labels[TYPE] = FULL_CATALOGUE[index % FULL_CATALOGUE.length].name;
  const quotas = range(10, (index) => quotaObject(`budget-${index}`, { [COST]: 1e6 }));
  writeFileSync(file, fullPriceList());
  const { addresses } = await rig.start([
    ...PROFILING,
    `--import=${new URL(`../support/turns.js?file=${encodeURIComponent(turns)}`, import.meta.url)}`,
    ...[QUORATE, "serve", "--grpc-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0", `--prices=${file}`],
    ...(await rig.redis()).flags,
    ...rig.manifests([...quotas, ...nodes]),
  ]);
  async function spent() {
    const answer = await fetch(`http://${addresses.http}/quorate.v1.QuotaService/ListQuotas`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: "{}",
    });
    return Number((await answer.json()).quotas[0].usage.used[COST]);
  }

  const longest = [];
  for (let factor = 2; factor <= 8; factor++) {
    const before = await spent();
    writeFileSync(`${file}.new`, fullPriceList(factor));
    writeFileSync(turns, "");
    renameSync(`${file}.new`, file);
    await eventually(async () => assert.ok((await spent()) > before), 60_000);
    // By the next answer, the turn that made the change has been logged.
    await spent();
    longest.push(Math.max(...readFileSync(turns, "utf8").split("\n").map(Number)));
  }
  const work = "A change of 8,400 prices at 50,000 nodes: the longest hold on the thread";
  report.ratio(`${work}, in ms`, "gRPC", Math.max(...longest), { atMost: 200 });
  report.note(
    `${work} has a median of ${rounded(percentiles(longest).p50)} ms: ${longest.map(rounded).join(", ")}.`,
  );
}
