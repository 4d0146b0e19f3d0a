import assert from "node:assert/strict";
import { toBinary, toJson } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import fc from "fast-check";
import { formatCursor } from "../../src/ledger/cursor.js";
import { listening } from "../support/listening.js";
import { propertyOptions } from "../support/replicas.js";
import { SPLICES, SWAPS } from "./mutations.js";
import { CALL, requestOf } from "./requests.js";
import { assertReadable, aWorld } from "./world.js";

/** The codes of the API's own table that such a caller can get, as Connect spells them. */
const EXPECTED =
  /^(ok|invalid_argument|not_found|already_exists|failed_precondition|out_of_range|resource_exhausted|unavailable)$/;

describe("a spoilt request", function () {
  this.timeout(process.env.RUNS ? 0 : 60_000);
  let world, service, client;
  beforeEach(async () => {
    world = await aWorld();
    service = await listening(world.hub);
    const options = { "grpc.enable_http_proxy": 0 };
    client = new grpc.Client(service.addresses.grpc, grpc.credentials.createInsecure(), options);
  });
  afterEach(() => (client.close(), service.stop()));

  const pathOf = ({ parent, name }) => `/${parent.typeName}/${name}`;

  /** Each gives a call's code, or "ok" at a stream's first message. */
  function overGrpc(method, bytes) {
    const asIs = (same) => same;
    const call = client.makeServerStreamRequest(pathOf(method), asIs, asIs, bytes);
    return new Promise((resolve) => {
      call.on("data", () => resolve("ok"));
      call.on("error", ({ code }) => resolve(grpc.status[code].toLowerCase()));
    }).finally(() => call.cancel());
  }

  async function overConnect(method, bytes, format) {
    const post = (type, body) =>
      fetch(`http://${service.addresses.http}${pathOf(method)}`, {
        method: "POST",
        headers: { "content-type": `application/${type}` },
        body,
      });
    if (method.methodKind === "unary") {
      const response = await post(format, bytes);
      const text = await response.text();
      return response.ok ? "ok" : JSON.parse(text).code;
    }
    const head = Buffer.alloc(5);
    head.writeUInt32BE(bytes.length, 1);
    let received = Buffer.alloc(0);
    for await (const chunk of (await post(`connect+${format}`, Buffer.concat([head, bytes]))).body) {
      received = Buffer.concat([received, chunk]);
      if (received[0] === 0) return "ok";
    }
    return JSON.parse(received.subarray(head.length).toString()).error.code;
  }

  const inBinary = SPLICES.map((splice) => (schema, request) => splice(toBinary(schema, request)));
  const inJson = fc.oneof(
    SPLICES.map((splice) => (schema, request) => splice(JSON.stringify(toJson(schema, request)))),
    SWAPS.map((swap) => (schema, request) => Buffer.from(JSON.stringify(swap(toJson(schema, request))))),
  );

  for (const [way, spoiler, send] of [
    ["gRPC", inBinary, overGrpc],
    ["Connect in binary", inBinary, (...call) => overConnect(...call, "proto")],
    ["Connect in JSON", inJson, (...call) => overConnect(...call, "json")],
  ]) {
    it(`over ${way} is answered or refused, and if refused changes nothing`, async () => {
      const codes = new Set();
      const property = fc.asyncProperty(CALL, spoiler, async ([name, fields], spoil) => {
        const before = world.ledger.state;
        const known = { $first: world.first, $latest: formatCursor(before.cursor), $token: "" };
        // A wait would be granted, and JSON cannot spell every duration or time.
        const { method, request } = requestOf(
          [name, { ...fields, wait: undefined, ttl: undefined, duration: undefined, startTime: undefined }],
          known,
        );
        const code = await send(method, spoil(method.input, request));
        codes.add(code);
        assert.match(code, EXPECTED);
        if (code !== "ok") assert.equal(world.ledger.state, before);
      });
      await fc.assert(property, propertyOptions(200));
      assert.ok(codes.has("ok") && codes.has("invalid_argument"));
      await assertReadable(world);
    });
  }
});
