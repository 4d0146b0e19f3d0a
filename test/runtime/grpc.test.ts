import assert from "node:assert/strict";
import { connect } from "node:http2";
import { ServerCredentials } from "@grpc/grpc-js";
import { serveGrpc } from "../../src/runtime/grpc.js";
import { eventually } from "../support/eventually.js";

describe("a gRPC server", () => {
  it("stops even if a connection breaks at that very moment", async function () {
    this.timeout(5000);
    let server;
    const port = { address: { host: "127.0.0.1", port: 0 }, credentials: ServerCredentials.createInsecure() };
    const listener = await serveGrpc(port, {}, (given) => (server = given));
    const client = connect(`http://127.0.0.1:${listener.address.port}`).on("error", () => undefined);
    const session = await eventually(() => [...server.sessions.keys()][0] ?? assert.fail());

    session.destroy();
    await assert.doesNotReject(listener.close(10));
    client.destroy();
  });
});
