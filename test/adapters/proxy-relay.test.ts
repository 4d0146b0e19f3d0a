import assert from "node:assert/strict";
import { once } from "node:events";
import { fromBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import {
  CloudProvider,
  GroupSchema,
  GroupsSchema,
  ResizeSchema,
} from "../../src/gen/autoscaler/externalgrpc_pb.js";
import { aQuota } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { listening } from "../support/listening.js";
import { aProxy, stoppedAfterEach } from "../support/plug-ins.js";
import { aProvider } from "../support/stand-ins/provider.js";
import { asIs, encode, pathOf } from "../../src/runtime/grpc.js";

/** Field 99, with the number 7. */
const UNKNOWN_FIELD = Buffer.from([0x98, 0x06, 7]);
const UNKNOWN_METHOD = `/${CloudProvider.typeName}/NodeGroupOfTheFuture`;
const INCREASE = pathOf(CloudProvider.method.nodeGroupIncreaseSize);

function metadataOf(key, value) {
  const metadata = new Metadata();
  metadata.set(key, value);
  return metadata;
}

describe("what the proxy passes through", () => {
  const keep = stoppedAfterEach();

  /** A client of a proxy whose provider has this handler. */
  async function through(path, handler, kind = "unary") {
    const service = keep(await listening(await aCluster([aQuota("ten", { nodes: 10 })])));
    const register = (server) => server.register(path, handler, asIs, asIs, kind);
    const provider = keep(await aProvider({ groups: [{ id: "a" }], register }));
    const proxy = keep(await aProxy({ server: service.addresses.grpc, provider: provider.address }));
    const client = new Client(proxy.address, credentials.createInsecure());
    keep({ stop: () => client.close() });
    return client;
  }

  function call(client, path, request, options = {}) {
    const seen = {};
    return new Promise((resolve) =>
      client
        .makeUnaryRequest(
          path,
          asIs,
          asIs,
          request,
          metadataOf("token", "t"),
          options,
          (_, answer) => (seen.answer = answer),
        )
        .on("metadata", (headers) => (seen.headers = headers))
        .on("status", (ending) => resolve({ ...seen, ...ending })),
    );
  }

  for (const [kind, path] of [
    ["a method that it does not know", UNKNOWN_METHOD],
    ["an increase", INCREASE],
  ]) {
    const request = Buffer.concat([encode(ResizeSchema, { id: "a", delta: 1 }), UNKNOWN_FIELD]);

    it(`has the bytes, metadata and deadline of ${kind}`, async () => {
      const deadline = Date.now() + 4000;
      let received;
      const client = await through(path, (incoming, respond) => {
        received = incoming;
        incoming.sendMetadata(metadataOf("header", "h"));
        respond(null, UNKNOWN_FIELD, metadataOf("trailer", "t"));
      });
      const { answer, headers, metadata } = await call(client, path, request, { deadline });
      assert.deepEqual([received.request, received.metadata.get("token")], [request, ["t"]]);
      assert.ok(Math.abs(received.getDeadline() - deadline) < 1000);
      assert.deepEqual(
        [answer, headers.get("header"), metadata.get("trailer")],
        [UNKNOWN_FIELD, ["h"], ["t"]],
      );
    });

    it(`has the error of ${kind}`, async () => {
      const error = {
        code: status.ABORTED,
        details: "100% naïve",
        metadata: metadataOf("more-bin", UNKNOWN_FIELD),
      };
      const client = await through(path, (_, respond) => respond(error));
      const { code, details, metadata } = await call(client, path, request);
      assert.deepEqual(
        [code, details, metadata.get("more-bin")],
        [error.code, error.details, [UNKNOWN_FIELD]],
      );
    });

    it(`has the cancellation of ${kind}`, async () => {
      let reach;
      const reached = new Promise((resolve) => (reach = resolve));
      const client = await through(path, reach);
      const outgoing = client.makeUnaryRequest(path, asIs, asIs, request, () => undefined);
      const incoming = await reached;
      outgoing.cancel();
      await once(incoming, "cancelled");
      assert.equal(incoming.cancelled, true);
    });
  }

  it("has unknown fields in and around a group whose maxSize it lowers", async () => {
    const listOf = (maxSize) => {
      const group = Buffer.concat([encode(GroupSchema, { id: "a", minSize: 1, maxSize }), UNKNOWN_FIELD]);
      return Buffer.concat([Buffer.from([0x0a, group.length]), group, UNKNOWN_FIELD]);
    };
    const path = pathOf(CloudProvider.method.nodeGroups);
    const client = await through(path, (_, respond) => respond(null, listOf(100)));
    const { answer } = await call(client, path, Buffer.alloc(0));
    assert.equal(fromBinary(GroupsSchema, answer).groups[0].maxSize, 10);
    assert.deepEqual(answer, listOf(10));
  });

  it("has the streams of another service", async () => {
    const client = await through("/other.Service/Echo", (stream) => stream.pipe(stream), "bidi");
    const stream = client.makeBidiStreamRequest("/other.Service/Echo", asIs, asIs);
    const sent = Array.from({ length: 100 }, (_, index) => Buffer.alloc(index, index));
    for (const message of sent) stream.write(message);
    assert.deepEqual(await stream.end().toArray(), sent);
  });

  it("has the provider's UNIMPLEMENTED", async () => {
    const client = await through("/other.Service/Unused", () => undefined);
    assert.equal((await call(client, UNKNOWN_METHOD, UNKNOWN_FIELD)).code, status.UNIMPLEMENTED);
  });
});
