import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-node";
import * as grpc from "@grpc/grpc-js";
import { QuotaService } from "../../src/gen/quorate/v1/quota_pb.js";
import { aQuota, someNodes } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { listening } from "../support/listening.js";

const RESERVE = "/quorate.v1.CapacityService/Reserve";
const GARBAGE = Buffer.from([0x0a, 0xff, 0x01]);

describe("the transports", () => {
  let cluster, server;
  before(async () => {
    cluster = await aCluster([aQuota("all", { nodes: 0 })]);
    server = await listening(cluster);
  });
  after(() => server.stop());

  async function http(path, { body, type = "application/json", host, to = server } = {}) {
    const headers = { "content-type": type, ...(host && { host }) };
    const sent = request(`http://${to.addresses.http}${path}`, {
      method: body ? "POST" : "GET",
      headers,
    }).end(body);
    const [response] = await once(sent, "response");
    return { status: response.statusCode, text: await text(response) };
  }

  async function rawGrpc(bytes, options = {}) {
    const client = new grpc.Client(server.addresses.grpc, grpc.credentials.createInsecure(), options);
    const same = (each) => each;
    return promisify(client.makeUnaryRequest.bind(client))(RESERVE, same, same, bytes).finally(() =>
      client.close(),
    );
  }

  it("spell out zero values in JSON, so that a denial reads as one", async () => {
    const answer = await http(RESERVE, {
      body: '{"cluster": "local", "id": "x", "asks": [{"node": {}, "count": 1}]}',
    });
    assert.equal(JSON.parse(answer.text).granted, false);
  });

  it("refuse a misspelt JSON field, where ignoring it would reserve an empty node", async () => {
    const answer = await http(RESERVE, {
      body: '{"cluster": "local", "id": "x", "asks": [{"node": {"capcity": {}}, "count": 1}]}',
    });
    const { code, message, details } = JSON.parse(answer.text);
    assert.deepEqual(
      [answer.status, code, details[0].debug.reason],
      [400, "invalid_argument", "INVALID_FIELD"],
    );
    assert.match(message, /"capcity" is unknown/);
  });

  it("take bytes that do not decode for bad input, in every protocol", async () => {
    const enveloped = Buffer.concat([Buffer.from([0, 0, 0, 0, GARBAGE.length]), GARBAGE]);
    await assert.rejects(rawGrpc(GARBAGE), { code: grpc.status.INVALID_ARGUMENT });
    assert.match(
      (await http(RESERVE, { body: GARBAGE, type: "application/proto" })).text,
      /invalid_argument/,
    );
    assert.match(
      (await http(RESERVE, { body: enveloped, type: "application/grpc-web" })).text,
      /grpc-status: 3/,
    );
    const watch = await http("/quorate.v1.FeedService/Watch", {
      body: enveloped,
      type: "application/connect+proto",
    });
    assert.match(watch.text, /invalid_argument/);
  });

  it("take a wrong envelope for bad input, and refuse a GET that is not plain JSON", async () => {
    for (const bytes of [[1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0x0a, 0], [0]]) {
      assert.match(
        (await http(RESERVE, { body: Buffer.from(bytes), type: "application/grpc-web" })).text,
        /grpc-status: 3/,
      );
    }
    assert.equal(
      (await http("/quorate.v1.QuotaService/ListQuotas?encoding=json&base64=1&message=%25")).status,
      415,
    );
  });

  it("stop although a reader has stopped reading", async () => {
    const labels = Object.fromEntries(
      Array.from({ length: 200 }, (_, index) => [`key-${index}`, "v".repeat(63)]),
    );
    const to = await listening(await aCluster(someNodes(1000, { labels })));
    const headers = { "content-type": "application/connect+proto" };
    const sent = request(`http://${to.addresses.http}/quorate.v1.FeedService/Watch`, {
      method: "POST",
      headers,
    });
    const [response] = await once(sent.end(Buffer.alloc(5)), "response");
    await to.stop();
    await assert.rejects(text(response), { code: "ECONNRESET" });
  });

  it("serve gRPC-Web, and Connect over HTTP/2 and by GET", async () => {
    const baseUrl = `http://${server.addresses.http}`;
    for (const transport of [
      createGrpcWebTransport({ baseUrl, httpVersion: "1.1" }),
      createConnectTransport({ baseUrl, httpVersion: "2" }),
      createConnectTransport({ baseUrl, httpVersion: "1.1", useHttpGet: true, useBinaryFormat: false }),
    ]) {
      assert.equal((await createClient(QuotaService, transport).listQuotas({})).quotas[0].name, "all");
    }
  });

  it("refuse a Host that is not local, so that a web page cannot reach the service", async () => {
    for (const host of ["rebound.example", "127.0.0.1.example", "localhost.example:7421"]) {
      assert.equal((await http(RESERVE, { body: "{}", host })).status, 403);
      assert.equal((await http("/readyz", { host })).status, 403);
    }
    for (const host of ["localhost:1", "[::1]:1", "127.0.0.2"])
      assert.equal((await http("/healthz", { host })).status, 200);
    const call = rawGrpc(Buffer.alloc(0), { "grpc.default_authority": "rebound.example" });
    await assert.rejects(call, { code: grpc.status.PERMISSION_DENIED });
  });

  it("take any Host with --insecure, and are not ready until the cluster has been read", async () => {
    const loading = await aCluster([], { loading: true });
    const to = await listening(loading, { insecure: true });
    const statusOf = async (path) => (await http(path, { to, host: "quorate.example" })).status;
    try {
      assert.deepEqual(
        [await statusOf("/healthz"), await statusOf("/readyz"), await statusOf("/nope")],
        [200, 503, 404],
      );
      await loading.confirm();
      assert.equal(await statusOf("/readyz"), 200);
    } finally {
      await to.stop();
    }
  });
});
