// The two transports with nothing behind them. Over gRPC it does not even decode a request.
import { once } from "node:events";
import { createServer } from "node:http2";
import { promisify } from "node:util";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { CapacityService } from "../../dist/src/gen/quorate/v1/capacity_pb.js";

const asIs = (bytes) => bytes;
const grpc = new Server();
grpc.register("/quorate.v1.CapacityService/CheckCapacity", (_, respond) => respond(null, Buffer.alloc(0)), asIs, asIs, "unary");
const port = await promisify(grpc.bindAsync.bind(grpc))("127.0.0.1:0", ServerCredentials.createInsecure());

const http = createServer(connectNodeAdapter({ routes: (router) => router.rpc(CapacityService.method.checkCapacity, () => ({})) }));
await once(http.listen(0, "127.0.0.1"), "listening");
console.error(JSON.stringify({ grpc: `127.0.0.1:${port}`, http: `127.0.0.1:${http.address().port}`, msg: "ready" }));
