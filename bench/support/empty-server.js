// The two transports with nothing behind them. They decode a request, and encode an empty answer.
import { once } from "node:events";
import { createServer } from "node:http2";
import { promisify } from "node:util";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { CapacityService } from "../../dist/src/gen/quorate/v1/capacity_pb.js";

const { input, output } = CapacityService.method.checkCapacity;
const grpc = new Server();
grpc.register(
  "/quorate.v1.CapacityService/CheckCapacity",
  (_, respond) => respond(null, {}),
  (response) => Buffer.from(toBinary(output, create(output, response))),
  (bytes) => fromBinary(input, bytes),
  "unary",
);
const port = await promisify(grpc.bindAsync.bind(grpc))("127.0.0.1:0", ServerCredentials.createInsecure());

const http = createServer(
  connectNodeAdapter({ routes: (router) => router.rpc(CapacityService.method.checkCapacity, () => ({})) }),
);
await once(http.listen(0, "127.0.0.1"), "listening");
console.error(
  JSON.stringify({ grpc: `127.0.0.1:${port}`, http: `127.0.0.1:${http.address().port}`, msg: "ready" }),
);
