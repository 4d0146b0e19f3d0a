// Every RPC and webhook with its largest legal input, on a replica with Redis and a heap of 512 MiB. Another replica has
// the lease, and reads 1,000 clusters, 50,000 nodes and 10,000 quotas from files. The stall is the most CPU time that
// the thread spends in one turn of its event loop, collecting garbage included. `ONLY=PATTERN` picks inputs by name.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { create, toBinary } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { WEBHOOKS } from "../../src/adapters/admission/paths.js";
import { LIMITS, MIB } from "../../src/model/limits.js";
import { allRoutes } from "../../src/rpc/routes.js";
import { asking } from "../../test/support/assignments.js";
import { aFleetQuota } from "../../test/support/builders.js";
import { aCertificate } from "../../test/support/certificates.js";
import { eventually } from "../../test/support/eventually.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aNamespace,
  aProfile,
} from "../../test/support/fleet-objects.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { QUORATE } from "../../test/support/service.js";
import { startArgoCd } from "../support/argocd.js";
import { CALLS, REVIEWS } from "../support/largest.js";
import { aLeanNode } from "../support/objects.js";
import { rounded, table } from "../support/report.js";
import { PROFILING, range } from "../support/rig.js";

const MOST_STALL_MS = 250;
const METHODS = new Map(allRoutes(undefined, { maxSurge: 0 }).map(({ method }) => [method.name, method]));

/** The hub has 1,000 quotas and 40,000 nodes, and each other cluster 8 and 10, but for one with 1,200 wide quotas. */
function aLargeFleet(rig) {
  const ofPool = (index) =>
    quotaObject(
      `quota-${index}`,
      { cpu: 1e5, nodes: 1e4 },
      { "karpenter.sh/nodepool": `pool-${index % 50}` },
    );
  const selector = Object.fromEntries(range(40, (at) => [`example.com/label-${at}`, "v".repeat(40)]));
  const names = range(998, (index) => `inventory-${Math.floor(index / 10)}/cluster-${index}`);
  const members = [
    ...names.map((name) => [name, [...range(8, ofPool), ...range(10, aLeanNode)]]),
    ["wide/prod", range(1200, (index) => quotaObject(`quota-${index}`, { nodes: 10 }, selector))],
  ];
  const [flag, folder] = rig.manifests([
    ...range(1000, ofPool),
    ...range(40_000, aLeanNode),
    ...[aCapiCluster("wide/prod"), ...names.map((name) => aProfile(name))],
    ...range(1000, (at) =>
      aMachineDeployment(`wide/group-${at}`, { cluster: "prod", replicas: 0, shape: { cpu: 4 } }),
    ),
    ...range(5000, (at) => aMachine(`unlisted/machine-${at}`, { cluster: "prod" })),
    ...range(500, (at) => aNamespace(`team-${at}`, { labels: asking("inventory-0") })),
  ]);
  for (const [name, objects] of members) {
    mkdirSync(join(folder, "members", name), { recursive: true });
    writeFileSync(join(folder, "members", name, "objects.json"), JSON.stringify(objects));
  }
  writeFleetQuota(folder, 1e6);
  return [flag, folder];
}

function writeFleetQuota(folder, nodes) {
  writeFileSync(join(folder, "fleet-quota.json"), JSON.stringify(aFleetQuota("all", { nodes })));
}

/** Each of its functions gives the last answer, and the size of the largest in protobuf. */
function callerOf(rig, { grpc, http, webhooks }, ca) {
  const sessionManager = new Http2SessionManager(`https://${grpc}`, undefined, { ca });
  rig.keep({ stop: () => sessionManager.abort() });
  const binary = createGrpcTransport({ baseUrl: `https://${grpc}`, sessionManager });
  const nodeOptions = { ca, agent: false };
  const inJson = createConnectTransport({
    baseUrl: `https://${http}`,
    httpVersion: "1.1",
    useBinaryFormat: false,
    nodeOptions,
  });

  async function call(name, request, { json, until } = {}) {
    const { parent, localName, output } = METHODS.get(name);
    const hangUp = new AbortController();
    const answers = createClient(parent, json ? inJson : binary)[localName](request, {
      signal: hangUp.signal,
    });
    let bytes = 0;
    for await (const answer of until ? answers : [answers]) {
      bytes = Math.max(bytes, toBinary(output, create(output, answer)).length);
      if (!until || until(answer)) return (hangUp.abort(), { answer, bytes });
    }
    assert.fail(`${name} ended early`);
  }

  async function review(webhook, body) {
    const options = { ...nodeOptions, method: "POST", headers: { "content-type": "application/json" } };
    const sent = httpsRequest(`https://${webhooks}/admission/${webhook}`, options).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    const answer = await buffer(response);
    assert.equal(response.statusCode, 200, String(answer));
    return { answer, bytes: answer.length };
  }
  return { call, review };
}

export async function largest(rig, report) {
  const lacking = [
    ...[...METHODS.keys()].filter((name) => !CALLS[name]),
    ...WEBHOOKS.filter((name) => !REVIEWS[name]),
  ];
  assert.deepEqual(lacking, [], "give each of these an input in bench/support/largest.ts");

  const [redis, { cert, key, certFile, keyFile }] = await Promise.all([
    rig.redis(),
    aCertificate(rig.folder),
  ]);
  const types = range(1400, (at) => ({
    name: `type-${at}`,
    capacity: { cpu: 2 + (at % 95), memory: "16Gi" },
  }));
  async function aReplica(name, heap, flags) {
    const turns = join(rig.folder, name);
    const { addresses } = await rig.start([
      ...[...PROFILING, `--max-old-space-size=${heap}`],
      `--import=${new URL(`../support/turns.js?file=${encodeURIComponent(turns)}`, import.meta.url)}`,
      ...[QUORATE, "serve", "--grpc-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0", ...redis.flags],
      ...["--tls-cert", certFile, "--tls-key", keyFile, ...flags],
    ]);
    return { turns, ...callerOf(rig, addresses, cert) };
  }

  const [manifests, folder] = aLargeFleet(rig);
  const holder = await aReplica("holder", 2048, [manifests, folder, "--instance-types", rig.write(types)]);
  const counted = (limit) =>
    eventually(
      async () => {
        const got = await holder.call("GetQuota", { cluster: "*", name: "all" });
        const { usage, problems } = got.answer.quota;
        assert.deepEqual([usage.limits.nodes, usage.used.nodes, problems], [limit, "49980", []]);
        return got;
      },
      300_000,
      1000,
    );
  await counted("1000000");
  const replica = await aReplica("replica", 512, [
    ...(await startArgoCd(rig, { cert, key })),
    "--webhook-listen=127.0.0.1:0",
    "--enforce=*",
  ]);
  const { call, review } = replica;

  const rows = [];
  async function measure(name, { what, before, times, check = () => true }, send, { turns, call } = replica) {
    if (!new RegExp(process.env.ONLY ?? "").test(`${name} ${what}`)) return;
    const prepared = await before?.(async (...each) => (await call(...each)).answer);
    // By the next answer, earlier turns have been logged. It also shows that the replica is still there.
    const settle = () => call("ListInventories", { pageSize: 1 });
    await settle();
    writeFileSync(turns, "");
    let largestAnswer = 0;
    for (let turn = 0; turn < (times?.(prepared) ?? 1); turn++) {
      const { answer, bytes } = await send(turn, prepared);
      assert.ok(check(answer), `${name} with ${what} gave another answer than the input is meant to get`);
      largestAnswer = Math.max(largestAnswer, bytes);
    }
    await settle();
    rows.push({
      name,
      what,
      largestAnswer,
      stall: Math.max(...readFileSync(turns, "utf8").split("\n").map(Number)),
    });
    console.error(...cellsOf(rows.at(-1)));
  }

  for (const [name, inputs] of Object.entries(CALLS)) {
    for (const { request, ...input } of inputs) {
      const requestOf = typeof request === "function" ? request : () => request;
      await measure(name, input, (...turn) => call(name, requestOf(...turn), input));
    }
  }
  for (const [name, inputs] of Object.entries(REVIEWS))
    for (const input of inputs) await measure(`/${name}`, input, () => review(name, input.review));

  const edit = () => (writeFleetQuota(folder, 2e6), counted("2000000"));
  await measure("FleetQuota", { what: "an edit over 1,000 clusters, on the lease holder" }, edit, holder);

  const most = (figure) => Math.max(...rows.map((row) => row[figure]));
  report.ratio("The largest inputs: the longest stall, in ms", "gRPC", most("stall"), {
    atMost: MOST_STALL_MS,
  });
  report.ratio("The same: the largest answer, in MiB", "gRPC", most("largestAnswer") / MIB, {
    atMost: LIMITS.answerBytes / MIB,
  });
  report.note(table(["Call", "Input", "Longest stall (ms)", "Largest answer (KiB)"], rows.map(cellsOf)));
}

function cellsOf({ name, what, stall, largestAnswer }) {
  return [
    `\`${name}\``,
    what,
    stall === 0 ? "under 5" : rounded(stall),
    rounded(Math.ceil(largestAnswer / 1024)),
  ];
}
