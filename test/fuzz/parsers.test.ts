import assert from "node:assert/strict";
import fc from "fast-check";
import { dump } from "js-yaml";
import { formatCursor, parseCursor } from "../../src/ledger/cursor.js";
import { formatQuantity, parseQuantity } from "../../src/model/quantity.js";
import { Refusal } from "../../src/model/refusal.js";
import { OPERATORS, parseSelector } from "../../src/model/selector.js";
import { formatSelector, parseSelectorText } from "../../src/model/selector-text.js";
import { printable } from "../../src/model/text.js";
import { FileError } from "../../src/files/file-error.js";
import { complaintsAbout } from "../../src/sources/manifests/complaints.js";
import { isOfHub, readObjects } from "../../src/sources/manifests/objects.js";
import { anAssignment, asking } from "../support/assignments.js";
import { aClaim, aNode, aQuota, someNodes, ZONE } from "../support/builders.js";
import { readFeed } from "../support/feed.js";
import * as hub from "../support/fleet-objects.js";
import { propertyOptions } from "../support/replicas.js";
import { HOSTILE_TEXT, SPLICES, SWAPS } from "./mutations.js";
import { assertReadable, aWorld } from "./world.js";

const near = (sound) =>
  fc.oneof(
    fc.tuple(sound, SPLICES).map(([text, splice]) => splice(text).toString()),
    HOSTILE_TEXT,
  );
const assertPrintable = (text) => assert.equal(printable(text), text);

/** For `catch`: only these refusals may come. */
const allowing =
  (...reasons) =>
  (error) => {
    if (!(error instanceof Refusal) || !reasons.includes(error.reason)) throw error;
  };

describe("whatever is given as", function () {
  this.timeout(process.env.RUNS ? 0 : 60_000);

  it("a quantity gets a complaint, or an amount that can be written and read back", () => {
    const sound = fc.stringMatching(/^[+-]?\d{0,22}(\.\d{0,12})?([numkMGTPE]|[KMGTPE]i|e[+-]?\d{1,4})?$/);
    const property = fc.property(near(sound), fc.constantFrom("cpu", "memory"), (text, resource) => {
      const amount = parseQuantity(text);
      if (typeof amount === "bigint") assert.equal(parseQuantity(formatQuantity(amount, resource)), amount);
      else assertPrintable(amount.complaint);
    });
    fc.assert(property, propertyOptions(2000));
  });

  const readBack = (selector) =>
    parseSelectorText(formatSelector({ matchLabels: new Map(), matchExpressions: selector }));

  it("a selector's text gets a complaint, or a selector that can be written and read back", () => {
    const term = fc.constantFrom("a=b", "a == b", "a!=", "a.io/b in (c, d)", "a notin ()", "!a", "in");
    const property = fc.property(near(fc.array(term).map(String)), (text) => {
      const selector = parseSelectorText(text);
      if ("complaint" in selector) assertPrintable(selector.complaint);
      else assert.deepEqual(readBack(selector), selector);
    });
    fc.assert(property, propertyOptions(2000));
  });

  it("a selector's fields get a complaint or a requirement each", () => {
    const word = near(fc.constantFrom("a", "a.io/b", ""));
    const expression = fc.record({
      key: word,
      operator: near(fc.constantFrom(...OPERATORS)),
      values: fc.array(word, { maxLength: 2 }),
    });
    const property = fc.property(fc.array(fc.tuple(word, word)), fc.array(expression), (pairs, others) => {
      const matchLabels = new Map(pairs);
      const { selector, complaints } = parseSelector({ matchLabels, matchExpressions: others }, "selector");
      assert.equal(selector.length + complaints.length, matchLabels.size + others.length);
      complaints.forEach(assertPrintable);
      assert.deepEqual(readBack(selector), selector);
    });
    fc.assert(property, propertyOptions(300));
  });

  it("a cursor is refused, unless it is of this history and no later than its head", async () => {
    const { api, ledger } = await aWorld();
    const head = ledger.state.cursor;
    const sound = fc
      .tuple(fc.nat(1), fc.nat(2 * head.number))
      .map(([epoch, number]) => formatCursor({ ...head, epoch, number }));
    const property = fc.asyncProperty(near(sound), async (text) => {
      fc.pre(text !== "");
      for (const read of [() => api.listQuotas({ atLeast: text }), () => readFeed(api, { cursor: text })]) {
        await read().then(
          () => assert.ok(parseCursor(text, "cursor").number <= head.number),
          allowing("INVALID_FIELD", "CURSOR_OUT_OF_RANGE"),
        );
      }
    });
    await fc.assert(property, propertyOptions(500));
  });

  it("a page token is refused, or gives nothing but the cluster that was asked for", async () => {
    const world = await aWorld();
    const { api } = world;
    // An answer carries the cluster's name as it was asked for, so only a node's own name tells whose it is.
    for (const name of ["eu", "us"]) await world.watch(`${name}/idle`, someNodes(2, {}, name));
    const cluster = "us/idle";
    const { nextPageToken } = await api.listNodes({ cluster, pageSize: 1 });
    const inside = Buffer.from(nextPageToken, "base64url").toString();
    const forged = fc.oneof(
      SPLICES.map((splice) => splice(inside)),
      SWAPS.map((swap) => Buffer.from(JSON.stringify(swap(JSON.parse(inside))))),
    );
    // A real token of another cluster, with only the name of the list changed.
    const other = await api.listNodes({ cluster: "eu/idle", pageSize: 1 });
    const [, ...place] = JSON.parse(Buffer.from(other.nextPageToken, "base64url"));
    const spliced = Buffer.from(JSON.stringify([JSON.parse(inside)[0], ...place])).toString("base64url");
    const tokens = fc.oneof(
      fc.constantFrom(other.nextPageToken, spliced),
      forged.map((bytes) => bytes.toString("base64url")),
      near(fc.constant(nextPageToken)),
    );
    const namesAfter = async (pageToken) =>
      (await api.listNodes({ cluster, pageToken })).nodes.map(({ name }) => name);
    assert.deepEqual(await namesAfter(nextPageToken), ["us-1"]);
    const property = fc.asyncProperty(tokens, (pageToken) =>
      namesAfter(pageToken).then(
        (names) => assert.deepEqual(names, ["us-0", "us-1"].slice(2 - names.length)),
        allowing("INVALID_FIELD", "CURSOR_OUT_OF_RANGE"),
      ),
    );
    await fc.assert(property, propertyOptions(1000));
  });

  const labels = { pool: "a" };
  const group = { cluster: "prod", replicas: 2, ready: 1, zone: "a", shape: { cpu: 4, labels: "pool=a" } };
  const OBJECTS = [
    aQuota("all", { nodes: 3, memory: "1Gi" }, { generation: 2, select: labels, labels, uid: "uid" }),
    aQuota(
      "other",
      { cpu: 8 },
      {
        selector: { matchExpressions: [{ key: "pool", operator: "In", values: ["a"] }] },
        conditions: [{ type: "Valid", status: "True", observedGeneration: 1, reason: "A", message: "b" }],
      },
    ),
    aNode("node-0", { labels, providerID: "aws:///i-1", owner: "claim", reservation: "held" }),
    aClaim("claim", { labels, requests: { cpu: 1 }, oneOf: { [ZONE]: ["a", "b"] }, nodeName: "node-0" }),
    hub.aNamespace("eu", { set: "production", labels: asking("eu/prod") }),
    hub.aProfile("eu/prod", { labels, version: "1.33.0", properties: { gpus: 4 } }),
    hub.aCapiCluster("eu/prod", { version: "v1.33.0", running: ["v1.32.0"] }),
    hub.aMachineDeployment("eu/workers", group),
    hub.aMachineSet("eu/set", { ...group, owners: { MachineDeployment: "workers" } }),
    hub.aMachinePool("eu/pool", { ...group, providerIDs: ["aws:///i-1"] }),
    hub.aMachine("eu/worker", { cluster: "prod", node: "node-0", owners: { MachineSet: "set" } }),
    hub.aTemplate("eu/test", { cpu: 4 }, { architecture: "amd64" }),
    anAssignment("team", "eu/prod", { hubUid: "team", status: { phase: "Ready" } }),
  ];

  it("a manifest is refused with its file's name, or its objects can be stored and shown", async () => {
    const object = fc.noBias(fc.constantFrom(...OBJECTS));
    const spell = fc.constantFrom(JSON.stringify, (json) => dump(JSON.parse(JSON.stringify(json))));
    const file = fc.oneof(
      fc.tuple(object, spell, SPLICES).map(([json, write, splice]) => splice(write(json))),
      fc.tuple(object, spell, SWAPS).map(([json, write, swap]) => Buffer.from(write(swap(json)))),
    );
    const objectsIn = (bytes) => {
      try {
        return readObjects(bytes, "a.yaml").map((manifest) => manifest.object);
      } catch (error) {
        if (!(error instanceof FileError)) throw error;
        assert.match(error.message, /^a\.yaml/);
        return [];
      }
    };
    const files = fc.array(file, { maxLength: 40, size: "max" });
    const property = fc.asyncProperty(files, async (contents) => {
      const world = await aWorld(["eu"]);
      const member = await world.watch("eu/prod");
      for (const each of contents.flatMap(objectsIn)) {
        complaintsAbout(each);
        await (isOfHub(each) ? world : member).mirror.put([each]);
      }
      await assertReadable(world);
    });
    await fc.assert(property, propertyOptions(40));
  });
});
