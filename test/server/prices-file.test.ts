import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { LIMITS } from "../../src/model/limits.js";
import { readPrices } from "../../src/server/prices-file.js";
import { TYPE } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { nodeObject, quotaObject } from "../support/kube-objects.js";
import { COST } from "../support/prices.js";
import { quorate, serve } from "../support/service.js";

const read = (text) => readPrices(Buffer.from(text), "prices.yaml");
const GOOD = "currency: USD\nprices:\n  - { instanceType: a, hourly: 55.04 }\n";
const withPrice = (fields) => `${GOOD}  - { instanceType: b, ${fields} }\n`;
const withRate = (fields) => `${GOOD}rates:\n  - { ${fields} }\n`;

describe("the file of prices", () => {
  const folder = scratchFolder();
  let service;
  afterEach(() => service?.stop());

  it("keeps every digit, in YAML and in JSON", async () => {
    const json = `{"currency": "EUR",
      "prices": [{"instanceType": "a", "capacityType": "spot", "region": "r", "hourly": 123456789.123456789}],
      "rates": [{"selector": {"matchLabels": {"site": "dc1"}}, "hourly": {"cpu": 1e-05}}]}`;
    for (const text of [json, json.replaceAll('"', "")])
      assert.deepEqual(await read(text), {
        currency: "EUR",
        prices: [{ instanceType: "a", capacityType: "spot", region: "r", hourly: 123456789123456789n }],
        rates: [
          {
            selector: [{ key: "site", operator: "In", values: ["dc1"] }],
            hourly: new Map([["cpu", 10_000n]]),
          },
        ],
      });
  });

  for (const [text, complaint] of [
    ["# nothing", /prices.yaml: is empty/],
    ["currency: USD", /:1: needs "prices" or "rates"/],
    [`${GOOD}---\n${GOOD}`, /:5: starts a second document/],
    [`${GOOD}rate: 1`, /:4: unknown key "rate"/],
    ["prices: []", /:1: currency: is required/],
    ["prices: []\ncurrency: $", /:2: currency: "\$" is not a currency code/],
    [GOOD.replace("USD", "UDS"), /:1: currency: "UDS" is not/],
    [`${GOOD}  - b`, /:2: prices\[1\]: must be a map/],
    [withPrice("hourly: 1, zone: a"), /:4: prices\[1\]: unknown key "zone"/],
    [withPrice("region: r"), /:4: .*hourly: is required/],
    [withPrice("hourly: -1"), /:4: .*must not be negative/],
    [withPrice("hourly: 55,04"), /:4: .*a comma before "04"/],
    [withPrice("hourly: 1,234.50, region: r"), /:4: .*a comma before "234.50"/],
    [`${GOOD}  - instanceType: b\n    hourly: 55,04`, /:4: .*"55,04" has a comma/],
    [withPrice("hourly: $55.04"), /:4: .*has a currency sign/],
    [withPrice("hourly: 55m"), /:4: .*"55m" is not a price/],
    [withPrice("hourly: 1, capacityType: SPOT"), /:4: .*"SPOT" is not "spot" or "on-demand"/],
    [withPrice("hourly: 1, region: US East"), /:4: prices\[1\].region: "US East"/],
    [`${GOOD}  - { instanceType: a, hourly: 1 }`, /:4: .*it is on line 3 too/],
    [withRate("hourly: { cpu: 0,02 }"), /:5: .*a comma before "02"/],
    [withRate("hourly: { gpu: 1 }"), /:5: .*"gpu" is not a node's resource/],
    [withRate("selector: {}"), /:5: rates\[0\].hourly: is required/],
    [withRate("selector: { site: dc1 }, hourly: { cpu: 1 }"), /:5: .*unknown key "site"/],
    [
      withRate("selector: { matchLabels: { kubernetes.io/hostname: a } }, hourly: { cpu: 1 }"),
      /:5: .*cannot select by kubernetes.io\/hostname/,
    ],
    [`${withRate("hourly: { cpu: 1 }")}  - hourly: { cpu: 2 }`, /:6: .*it is on line 5 too/],
    [`currency: USD\nprices: [${"a,".repeat(LIMITS.prices + 1)}]`, /:2: .*over the limit of 50000/],
  ])
    it(`is refused with ${complaint.source}`, () => assert.rejects(read(text), complaint));

  it("is unzipped if its name says so", async () => {
    assert.deepEqual(await readPrices(gzipSync(GOOD), "prices.yaml.gz"), await read(GOOD));
    await assert.rejects(readPrices(gzipSync(GOOD).subarray(0, -9), "p.gz"), /p.gz: cannot be unzipped/);
  });

  it("must be good at start, is followed, and outlasts a bad edit", async () => {
    const items = [nodeObject("n", { [TYPE]: "a" }), quotaObject("budget", { [COST]: 100 })];
    const dump = folder.write("dump.json", { apiVersion: "v1", kind: "List", items });
    const flags = ["--manifests", dump, "--prices", folder.write("prices.yaml", withPrice("hourly: $1"))];
    const { code, stderr } = await quorate(["serve", ...flags]);
    assert.equal(code, 2);
    assert.match(stderr, /prices.yaml:4: /);

    folder.write("prices.yaml", GOOD);
    service = await serve(flags);
    const used = async () =>
      (await service.quota.listQuotas({ cluster: "local" })).quotas[0].usage.used[COST];
    assert.equal(await used(), "55.04");
    folder.write("prices.yaml", GOOD.replace("55.04", "0.1"));
    await eventually(async () => assert.equal(await used(), "0.1"));
    folder.write("prices.yaml", GOOD.replace("55.04", "0,2"));
    await eventually(() =>
      assert.match(service.process.output(), /prices.yaml:3: .*the prices stay as they were/),
    );
    assert.equal(await used(), "0.1");
  });
});
