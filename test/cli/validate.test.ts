import assert from "node:assert/strict";
import { dump } from "js-yaml";
import { aPolicy, aQuota, aReporter, someNodes } from "../support/builders.js";
import { scratchFolder } from "../support/folder.js";
import { freePorts } from "../support/ports.js";
import { quorate } from "../support/service.js";
import { aStage } from "../support/stage.js";

const GOOD = `apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata: { name: good }
spec: { limits: { resources: { cpu: 64 } } }
`;
const limiting = (name, resources) => GOOD.replace("good", name).replace("cpu: 64", resources);
const VALIDATORS = "- name: karpenter\n  policy: { allowedResources: [cpu, memory] }\n";

describe("quorate validate", () => {
  const folder = scratchFolder();
  const stage = aStage();

  async function offline(path, { input, validators = VALIDATORS, more = [] } = {}) {
    const flags = ["--validators", folder.write("validators.txt", validators), ...more];
    const env = { QUORATE_SERVER: `127.0.0.1:${await freePorts(1)}` };
    const { code, stdout, stderr } = await quorate(["validate", "-f", path, ...flags], { input, env });
    return [code, ...[stdout, stderr].map((text) => text.replaceAll(`${folder.path()}/`, "").trimEnd())];
  }

  it("exits with 0 for valid quotas, from standard input and with no server", async () => {
    assert.deepEqual(await offline("-", { input: `\ufeff${GOOD.replaceAll("\n", "\r\n")}` }), [
      0,
      '<stdin>:1: quota "good" is valid',
      "",
    ]);
  });

  it("exits with 1 for a rejected quota, and names its file and line", async () => {
    folder.write("a.yaml", `${GOOD}---\n${limiting("by-count", "nodes: 3")}`);
    folder.write("b.yml", `# Memory\n${limiting("by-size", "memory: 16GB")}`);
    const [code, stdout] = await offline(folder.path());
    const lines = stdout.split("\n");
    assert.deepEqual([code, lines.length, lines[0]], [1, 3, 'a.yaml:1: quota "good" is valid']);
    assert.match(lines[1], /^a.yaml:6: quota "by-count" is rejected by karpenter: .*nodes/);
    assert.match(lines[2], /^b.yml:2: quota "by-size" is rejected by well-formed: .*use "16G" or "16Gi"/);
  });

  it("does not hold a reporting validator, or one for another cluster, against a quota", async () => {
    const validators = dump([
      { name: "cas", reporting: {} },
      { name: "strict", cluster: "eu/*", policy: { allowedResources: ["nodes"] } },
    ]);
    const [code, stdout] = await offline("-", { input: GOOD, validators, more: ["-o", "json"] });
    const [{ file, line, generation }] = JSON.parse(stdout).quotas;
    assert.deepEqual([code, file, line, generation.validity], [0, "<stdin>", 1, "VALIDITY_PENDING"]);
  });

  const FAILURES = [
    ["a file that is not there", "missing.yaml", {}, /^error: missing.yaml: /],
    ["broken YAML", "-", { input: `${GOOD}\tx: [` }, /^error: <stdin>:5: is not valid YAML/],
    ["input with no quota", "-", { input: "" }, /^error: <stdin>: has no CapacityQuota or FleetQuota$/],
    ["an empty list of validators", "-", { input: GOOD, validators: "" }, /validators.txt: is empty/],
    [
      "a misspelt validator",
      "-",
      { input: GOOD, validators: `${VALIDATORS}- name: b\n  polcy: {}\n` },
      /^error: validators.txt:3: .*polcy/,
    ],
  ];
  for (const [what, path, options, message] of FAILURES) {
    it(`exits with 2 for ${what}`, async () => {
      const [code, stdout, stderr] = await offline(path === "-" ? path : folder.path(path), options);
      assert.deepEqual([code, stdout], [2, ""]);
      assert.match(stderr, message);
    });
  }

  it("prints the webhook's warnings, which do not fail it", async () => {
    const { run } = await stage.service(someNodes(17));
    const { code, stdout } = await run("validate -f -", { input: GOOD });
    assert.deepEqual(
      [code, ...stdout.trimEnd().split("\n")],
      [
        0,
        '<stdin>:1: quota "good" is valid',
        '<stdin>:1: quota "good" has a warning: the limit of 64 cpu is below the 68 in use; no node is removed for that',
      ],
    );
    const input = GOOD.replace(
      "spec: {",
      "spec: { selector: { matchLabels: { beta.kubernetes.io/os: linux } },",
    );
    assert.match(
      (await offline("-", { input })).join(),
      /^0,.*is valid\n.*has a warning: .*select by kubernetes.io\/os,$/,
    );
  });

  it("asks the service's validators when it is given none, and does not lose a misspelt key on the way", async () => {
    const { cluster, run } = await stage.service([aQuota("good", { cpu: 1 })]);
    await cluster.register(aPolicy("karpenter", { allowedResources: ["cpu"] }));
    await cluster.register(aReporter("cas"));
    const input = [
      GOOD,
      limiting("by-count", "nodes: 3"),
      GOOD.replace("spec: {", "spec: { selectr: {},"),
    ].join("---\n");
    const { code, stdout } = await run("validate -f -", { input });
    assert.equal(code, 1);
    assert.match(
      stdout,
      /:1: .* cas can judge it only once it is applied\n.*:6: .* by karpenter.*\n.*:11: .*selectr/,
    );
  });
});
