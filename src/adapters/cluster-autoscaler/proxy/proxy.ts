// Stands between the autoscaler and its provider, and steps in where a group's size is told or changed.
import type { DescMessage, DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import {
  Client,
  status,
  type ChannelCredentials,
  type ChannelOptions,
  type sendUnaryData,
  type Server,
} from "@grpc/grpc-js";
import { CloudProvider } from "../../../gen/autoscaler/externalgrpc_pb.js";
import { SECOND } from "../../../model/limits.js";
import { decodeBinary } from "../../../runtime/decode-binary.js";
import { inSlices } from "../../../runtime/slices.js";
import type { Listener } from "../../../runtime/listener.js";
import { messageOf } from "../../../model/refusal.js";
import type { Gate } from "../gate.js";
import { timeoutUntil } from "../timeout.js";
import type { Context } from "./context.js";
import { decrease, deleteNodes } from "./decrease.js";
import { increase } from "./increase.js";
import { Listing } from "./listing.js";
import { Provider } from "./provider.js";
import { failure, forward, relayTheRest, type Outcome, type UnaryCall } from "./relay.js";
import { Shapes } from "./shapes.js";
import { MESSAGE_SIZE } from "../message-size.js";
import { asIs, pathOf, serveGrpc, type Port } from "../../../runtime/grpc.js";

export interface ProxySettings extends Port {
  /** HOST:PORT. */
  readonly provider: string;
  readonly providerSecurity: { readonly credentials: ChannelCredentials; readonly options?: ChannelOptions };
  /** How long slots wait for their nodes. */
  readonly ttl: number;
}

export async function startProxy(gate: Gate, settings: ProxySettings): Promise<Listener> {
  const { credentials, options } = settings.providerSecurity;
  const client = new Client(settings.provider, credentials, {
    ...options,
    ...MESSAGE_SIZE,
    // By default a provider that is back could go unnoticed for two minutes.
    "grpc.max_reconnect_backoff_ms": SECOND,
  });
  const shapes = new Shapes(gate.client);
  const contextOf = (call: UnaryCall): Context => ({
    gate,
    shapes,
    ttl: settings.ttl,
    provider: new Provider(client, call.metadata),
    timeout: timeoutUntil(call.getDeadline()),
    forward: () => forward(client, call),
  });

  const listener = await serveGrpc(settings, MESSAGE_SIZE, (server) => {
    intercept(server, contextOf);
    relayTheRest(server, client);
  });
  return {
    address: listener.address,
    close: (graceMs) => listener.close(graceMs).finally(() => client.close()),
  };
}

function intercept(server: Server, contextOf: (call: UnaryCall) => Context): void {
  function on<I extends DescMessage>(
    method: DescMethodUnary<I>,
    handle: (request: MessageShape<I>, context: Context) => Promise<Outcome>,
  ): void {
    const answer = async (call: UnaryCall) =>
      handle(await inSlices("autoscaler", () => decodeBinary(method.input, call.request)), contextOf(call));
    const handler = (call: UnaryCall, respond: sendUnaryData<Buffer>) =>
      void answer(call)
        .catch((error: unknown) => failure(status.INTERNAL, `${method.name}: ${messageOf(error)}`))
        .then(({ message, ...ending }) => respond(message ? null : ending, message, ending.metadata));
    server.register(pathOf(method), handler, asIs, asIs, "unary");
  }

  const listing = new Listing();
  const changing = (outcome: Promise<Outcome>) => outcome.finally(() => listing.forget());
  const { method } = CloudProvider;
  on(method.refresh, (_, context) => changing(context.forward()));
  on(method.nodeGroups, (_, context) => listing.groups(context));
  on(method.nodeGroupForNode, (_, context) => listing.groupOfNode(context));
  on(method.nodeGroupIncreaseSize, (request, context) => changing(increase(request, context)));
  on(method.nodeGroupDecreaseTargetSize, (request, context) => changing(decrease(request, context)));
  on(method.nodeGroupDeleteNodes, (request, context) => changing(deleteNodes(request, context)));
}
