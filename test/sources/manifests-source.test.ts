import assert from "node:assert/strict";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { addCluster, confirmedTime, getCluster, HUB } from "../../src/quota/clusters/clusters.js";
import { namesKnown } from "../../src/quota/observe.js";
import { enforcedOf, findQuota } from "../../src/quota/validity/quotas.js";
import { fleetSchema } from "../../src/fleet/schema.js";
import { startManifests } from "../../src/sources/manifests/source.js";
import { FleetMirror } from "../../src/sources/fleet-mirror.js";
import { eventually } from "../support/eventually.js";

const aQuota = (name, nodes) => `apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata: {name: ${name}}
spec: {limits: {resources: {nodes: ${nodes}}}}
`;

const aNode = (name, cpu = "2") =>
  JSON.stringify({ apiVersion: "v1", kind: "Node", metadata: { name }, status: { capacity: { cpu } } });

describe("the manifest source", () => {
  let root, ledger, source, warnings, errors, storeIsAway;

  const log = {
    info() {},
    warn: (fields, message) => warnings.push({ ...fields, message }),
    error: (fields, message) => errors.push({ ...fields, message }),
  };

  beforeEach(async () => {
    root = fs.mkdtempSync(join(tmpdir(), "quorate-manifests-"));
    warnings = [];
    errors = [];
    storeIsAway = false;
    ledger = await Ledger.open(new MemoryStore(), fleetSchema, log);
    await ledger.submit(addCluster(HUB, "local"), "test");
  });

  afterEach(async () => {
    await source?.stop();
    await ledger.close();
    fs.rmSync(root, { recursive: true, force: true });
  });

  const at = (name) => join(root, name);
  const cluster = () => getCluster(ledger.state, HUB);
  const quota = (name) => findQuota(ledger.state, HUB, name);
  const limitOf = (name) => enforcedOf(quota(name)).spec.limits.get("nodes");
  const namesOf = (kind) => namesKnown(ledger.state, HUB, kind).map(({ name }) => name);
  const problems = () => cluster().problems.map(({ message }) => message.replaceAll(`${root}/`, ""));

  function write(name, text) {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text);
  }

  async function start(files = {}, path = root) {
    for (const [name, text] of Object.entries(files)) write(name, text);
    const unreliable = {
      now: () => ledger.now(),
      submit: (...call) => (storeIsAway ? Promise.reject(new Error("away")) : ledger.submit(...call)),
    };
    const mirror = new FleetMirror(unreliable, "manifests");
    source = await startManifests({ path, mirror: () => mirror, log });
  }

  it("has committed and confirmed everything by the time it has started", async () => {
    await start({ "q.YML": aQuota("general", 10), "nodes/a.Json": aNode("a"), "b.json.bak": aNode("b") });
    assert.equal(limitOf("general"), "10");
    assert.deepEqual(namesOf("Node"), ["a"]);
    assert.equal(cluster().sync.state, "current");
    assert.deepEqual([...warnings, ...errors], []);
  });

  it("goes on confirming while nothing changes", async () => {
    await start({ "q.yaml": aQuota("general", 10) });
    const first = confirmedTime(ledger.state, HUB);
    await eventually(() => assert.ok(confirmedTime(ledger.state, HUB) > first));
  });

  it("does not start on a missing path, a bad file or a duplicate name, and commits nothing", async () => {
    await assert.rejects(start({}, at("none")), { name: "FileError", file: at("none") });
    await assert.rejects(start({ "a.yaml": aQuota("general", 1), "b.yaml": "a: 1\na: 2\n" }), {
      name: "FileError",
      file: at("b.yaml"),
      line: 2,
    });
    await assert.rejects(start({ "b.yaml": aQuota("general", 2) }), {
      name: "FileError",
      message: /b\.yaml:1: CapacityQuota "general" is also at .*a\.yaml:1/,
    });
    assert.deepEqual(namesOf("CapacityQuota"), []);
    assert.equal(cluster().sync.state, "loading");
  });

  it("makes an edit a new generation of the same quota, and follows a removal", async () => {
    await start({ "q.yaml": aQuota("general", 10), "a.json": aNode("a") });
    const { uid } = quota("general");
    write("q.yaml", aQuota("general", 20));
    fs.rmSync(at("a.json"));
    await eventually(() => assert.deepEqual([limitOf("general"), namesOf("Node")], ["20", []]));
    assert.deepEqual([quota("general").uid, quota("general").enforced], [uid, 2]);
  });

  it("keeps a quota whose file is renamed", async () => {
    await start({ "a.yaml": aQuota("general", 10) });
    const { uid } = quota("general");
    fs.renameSync(at("a.yaml"), at("b.yaml"));
    fs.appendFileSync(at("b.yaml"), `---\n${aQuota("other", 1)}`);
    await eventually(() => assert.ok(quota("other")));
    assert.equal(quota("general").uid, uid);
    assert.deepEqual(errors, []);
  });

  it("removes at start what an earlier run left in the ledger", async () => {
    await start({ "q.yaml": aQuota("old", 10) });
    await source.stop();
    await start({ "q.yaml": aQuota("new", 10) });
    assert.deepEqual(namesOf("CapacityQuota"), ["new"]);
  });

  it("keeps a bad file's last good content, says so once, and follows the other files", async () => {
    await start({ "q.yaml": aQuota("general", 10) });
    write("q.yaml", aQuota("general", "[20"));
    await eventually(() => assert.match(problems().join(), /^q\.yaml:4: is not valid YAML/));
    write("a.json", aNode("a"));
    await eventually(() => assert.deepEqual(namesOf("Node"), ["a"]));
    assert.equal(limitOf("general"), "10");
    assert.equal(cluster().sync.state, "current");

    write("q.yaml", aQuota("general", 20));
    await eventually(() => assert.deepEqual([limitOf("general"), problems()], ["20", []]));
    assert.deepEqual(
      errors.map(({ file, line }) => [file, line]),
      [[at("q.yaml"), 4]],
    );
  });

  it("holds back an edit that takes another file's name, until that file gives it up", async () => {
    await start({ "a.yaml": aQuota("first", 1), "b.yaml": aQuota("second", 2) });
    write("a.yaml", aQuota("second", 99));
    await eventually(() => assert.match(problems().join(), /^b\.yaml:1: .* is also at a\.yaml:1/));
    assert.deepEqual([limitOf("first"), limitOf("second")], ["1", "2"]);

    fs.rmSync(at("b.yaml"));
    await eventually(() => assert.deepEqual(problems(), []));
    assert.deepEqual([namesOf("CapacityQuota"), limitOf("second")], [["second"], "99"]);
  });

  for (const [what, name] of Object.entries({ folder: "dir", file: "dir/q.yaml" })) {
    it(`reports an error for the cluster, and keeps its content, while its ${what} is gone`, async () => {
      await start({ "dir/q.yaml": aQuota("general", 10) }, at(name));
      const { uid } = quota("general");
      fs.rmSync(at("dir"), { recursive: true });
      await eventually(() => assert.equal(cluster().sync.state, "stale"));
      assert.match(cluster().sync.message, /cannot be read: no such file or directory/);
      assert.equal(limitOf("general"), "10");

      write("dir/q.yaml", aQuota("general", 20));
      await eventually(() => assert.deepEqual([cluster().sync.state, limitOf("general")], ["current", "20"]));
      assert.equal(quota("general").uid, uid);
    });
  }

  it("says it all again once the store is back", async () => {
    await start({ "q.yaml": aQuota("general", 10) });
    storeIsAway = true;
    write("q.yaml", aQuota("general", 20));
    await eventually(() => assert.equal(errors[0]?.cause, "away"));
    storeIsAway = false;
    await eventually(() => assert.equal(limitOf("general"), "20"));
  });

  it("serves odd objects, and warns of them and of empty files", async () => {
    await start({
      "a.json": aNode("a", "two"),
      "e.yaml": "",
      "q.yaml": `# note\n${aQuota("general", "ten")}`,
    });
    assert.deepEqual(namesOf("Node"), ["a"]);
    assert.equal(quota("general").enforced, undefined);
    const said = warnings.map(({ message }) => message).join("\n");
    assert.match(said, /a\.json:1: Node a: status\.capacity\.cpu: "two" is not a quantity/);
    assert.match(said, /e\.yaml: is empty/);
    assert.match(said, /q\.yaml:2: CapacityQuota general: limits\.resources\.nodes: "ten" is not a quantity/);
  });
});
