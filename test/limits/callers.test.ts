// What the service does before it has decoded a request, and how it shares itself among callers.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { connect } from "node:http2";
import { create, fromBinary, fromJsonString, toBinary, toJsonString } from "@bufbuild/protobuf";
import { admissionHandler } from "../../src/adapters/admission/handler.js";
import { ReserveRequestSchema } from "../../src/gen/quorate/v1/capacity_pb.js";
import { ValidateQuotaRequestSchema } from "../../src/gen/quorate/v1/quota_pb.js";
import { LIMITS, MIB } from "../../src/model/limits.js";
import { atOnce } from "../../src/model/work.js";
import { Dispatcher } from "../../src/rpc/dispatcher.js";
import { allRoutes } from "../../src/rpc/routes.js";
import { decodeRequest } from "../../src/rpc/transports/decode.js";
import { InFlight } from "../../src/runtime/in-flight.js";
import { inSlices } from "../../src/runtime/slices.js";
import { admissionOf } from "../support/admission.js";
import { anAsk, aQuota } from "../support/builders.js";
import { aCluster, QUIET, refuses } from "../support/cluster.js";
import { listening } from "../support/listening.js";
import { anExpander } from "../support/plug-ins.js";

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const RESERVE = "/quorate.v1.CapacityService/Reserve";
/** Any token is the identity of that name, who may do anything. */
const access = { authority: { identify: async (identity) => ({ identity, may: async () => true }) } };

const emptyMessages = (field, count) => Buffer.alloc(2 * count, Buffer.from([(field << 3) | 2, 0]));
const emptyAsksInJson = (count) => Buffer.from(`{"asks":[${"{},".repeat(count - 1)}{}]}`);

function framed(bytes) {
  const head = Buffer.alloc(5);
  head.writeUInt32BE(bytes.length, 1);
  return Buffer.concat([head, bytes]);
}

/** All that the answer says, in its headers, body and trailers. Without a body, the request never ends. */
async function post(address, path, headers, body) {
  const session = connect(`http://${address}`);
  const stream = session.request({ ":method": "POST", ":path": path, te: "trailers", ...headers });
  let said = "";
  const note = (fields) => (said += decodeURI(JSON.stringify(fields)));
  stream.on("response", note).on("trailers", note);
  stream.on("data", (chunk) => (said += chunk));
  if (body) stream.end(body);
  await once(stream, "end").finally(() => session.destroy());
  return said;
}

describe("before a request is decoded", () => {
  let cluster, service;
  before(async () => {
    cluster = await aCluster([aQuota("all", { nodes: 0 })]);
    service = await listening(cluster, { extras: { access } });
  });
  after(() => service.stop());

  const TOO_MANY = LIMITS.requestParts + 1;
  for (const [port, type, path, body] of [
    ["grpc", "grpc", RESERVE, () => framed(emptyMessages(4, TOO_MANY))],
    ["http", "proto", RESERVE, () => emptyMessages(4, TOO_MANY)],
    ["http", "json", RESERVE, () => emptyAsksInJson(1_300_000)],
    ["http", "grpc-web", RESERVE, () => framed(emptyMessages(4, TOO_MANY))],
    ["grpc", "grpc", "/quorate.v1.FeedService/Watch", () => framed(emptyMessages(5, TOO_MANY))],
    ["http", "connect+json", "/quorate.v1.FeedService/Watch", () => framed(emptyAsksInJson(TOO_MANY))],
  ]) {
    const send = (headers, bytes) =>
      post(service.addresses[port], path, { "content-type": `application/${type}`, ...headers }, bytes);
    it(`a stranger to ${path} in ${type} is refused, although its request has not come`, async () => {
      assert.match(decodeURI(await send({})), /send a token of the hub/);
    });
    it(`a request to ${path} in ${type} has its parts counted`, async () => {
      assert.match(decodeURI(await send({ authorization: "Bearer a" }, body())), /than the limit of 400000/);
    });
  }

  it("a webhook's has its parts counted", async () => {
    const server = createServer(admissionHandler(admissionOf(cluster).gate, [])).listen(0, "127.0.0.1");
    await once(server, "listening");
    const options = { method: "POST", headers: { "content-type": "application/json" }, agent: false };
    const sent = httpRequest(`http://127.0.0.1:${server.address().port}/admission/nodeclaims`, options);
    const [response] = await once(sent.end(emptyAsksInJson(TOO_MANY)), "response").finally(() =>
      server.close(),
    );
    assert.equal(response.resume().statusCode, 413);
  });

  it("an expander's has its parts counted", async () => {
    const expander = await anExpander({ server: service.addresses.grpc });
    const [path, headers] = ["/grpcplugin.Expander/BestOptions", { "content-type": "application/grpc" }];
    const said = await post(expander.address, path, headers, framed(emptyMessages(1, TOO_MANY))).finally(() =>
      expander.stop(),
    );
    assert.match(said, /than the limit of 400000/);
  });
});

describe("a large request", () => {
  const labels = (count) => Object.fromEntries(range(count, (index) => [`key-${index}`, '\\"],{[ é']));
  const values = range(9000, String);
  const selector = { matchLabels: labels(3000), matchExpressions: [{ key: "a" }, { key: "b", values }, {}] };
  const asks = [
    ...range(300, (index) => anAsk(index, { labels: labels(9) })),
    anAsk(1, { undecided: { values } }),
  ];
  const decoding = (schema, bytes, format) => decodeRequest(schema, { bytes: Buffer.from(bytes), format });

  for (const [schema, fields] of [
    [ReserveRequestSchema, { id: "x".repeat(50_000), asks, trim: { selector }, dryRun: true }],
    [ValidateQuotaRequestSchema, { subject: { case: "spec", value: { selector, shares: [{ selector }] } } }],
  ]) {
    it(`for ${schema.name} is decoded in pieces, to just what it is in one go`, () => {
      const [bytes, json] = [toBinary, toJsonString].map((encode) => encode(schema, create(schema, fields)));
      assert.ok([...decoding(schema, bytes, "binary")].length > 5);
      assert.ok([...decoding(schema, json, "json")].length > 5);
      assert.deepEqual(atOnce(decoding(schema, bytes, "binary")), fromBinary(schema, bytes));
      for (const text of [json, JSON.stringify(JSON.parse(json), undefined, 2)])
        assert.deepEqual(atOnce(decoding(schema, text, "json")), fromJsonString(schema, json));

      const spoilt = [
        json.slice(0, -1),
        `${json}}`,
        json.replace("matchExpressions", "x"),
        json.replace("},{", "}{"),
      ];
      for (const text of spoilt)
        assert.throws(() => atOnce(decoding(schema, text, "json")), { reason: "INVALID_FIELD" });
      assert.throws(() => atOnce(decoding(schema, bytes.subarray(0, -9), "binary")), {
        reason: "INVALID_FIELD",
      });
    });
  }
});

describe("a caller's calls in flight", () => {
  it("are limited, which affects neither its streams nor other callers, and ends when they do", async () => {
    const { ledger } = await aCluster();
    const routes = allRoutes(ledger, { maxSurge: 0 });
    const dispatcher = new Dispatcher(routes, { log: QUIET, view: () => ledger.state, access });
    const route = (name) => routes.find(({ method }) => method.name === name);
    const from = (token, arrival) => ({
      authority: "localhost",
      authorization: () => `Bearer ${token}`,
      body: async () => (await arrival, { bytes: Buffer.alloc(0), format: "binary" }),
      onCancel() {},
    });
    const list = (...caller) => dispatcher.unary(route("ListQuotas"), from(...caller));

    let arrive;
    const arrival = new Promise((resolve) => (arrive = resolve));
    const slow = range(LIMITS.callsInFlight.count, () => list("greedy", arrival));
    await refuses(list("greedy"), "LEDGER_BUSY", /^"greedy" is at the limit of 2500 calls in flight/);
    assert.ok((await list("other")).cursor);
    for await (const { cursor } of dispatcher.stream(route("Watch"), from("greedy"))) if (cursor) break;
    arrive();
    await Promise.all(slow);
    assert.ok((await list("greedy")).cursor);
  });

  it("are limited by their bytes too", () => {
    const calls = new InFlight("calls", { count: 9, bytes: 2 * MIB });
    const [first, second] = [calls.seat("a"), calls.seat("a")];
    first.hold(2 * MIB);
    assert.throws(() => second.hold(1), { reason: "LEDGER_BUSY", message: /2 MiB/ });
    calls.seat("b").hold(2 * MIB);
    first.leave();
    second.hold(2 * MIB);
  });

  it("take turns with another caller's", async () => {
    const calls = new InFlight("calls", { count: 9, bytes: 0 });
    const started = [];
    await Promise.all(
      ["a", "a", "a", "b"].map((caller) =>
        calls
          .seat(caller)
          .turn()
          .then(() => started.push(caller)),
      ),
    );
    assert.deepEqual(started, ["a", "b", "a", "a"]);
  });

  it("have their long work done one piece at a time, with the event loop turning meanwhile", async () => {
    const events = [];
    const work = (name) =>
      function* () {
        let hasTurned = false;
        setImmediate(() => (hasTurned = true));
        while (!hasTurned) yield;
        events.push(`${name} is half done`);
        for (hasTurned = false, setImmediate(() => (hasTurned = true)); !hasTurned;) yield;
        events.push(`${name} is done`);
        return name;
      };
    assert.deepEqual(await Promise.all(["x", "y"].map((name) => inSlices("a", work(name)))), ["x", "y"]);
    assert.deepEqual(events, ["x is half done", "x is done", "y is half done", "y is done"]);
  });
});
