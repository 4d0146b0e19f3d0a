// What both plug-ins need of gRPC.
import { promisify } from "node:util";
import {
  create,
  toBinary,
  type DescMessage,
  type DescMethod,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import { Server, type ServerCredentials } from "@grpc/grpc-js";
import { MIB } from "../../model/limits.js";
import { formatAddress, type Address, type Listener } from "../../runtime/listener.js";

/** An expander is sent every pending pod, once for each option. */
export const MESSAGE_SIZE = { "grpc.max_receive_message_length": 128 * MIB };

export interface Port {
  readonly address: Address;
  readonly credentials: ServerCredentials;
}

export function pathOf({ parent, name }: DescMethod): string {
  return `/${parent.typeName}/${name}`;
}

export function encode<M extends DescMessage>(schema: M, message: MessageInitShape<M>): Buffer {
  return Buffer.from(toBinary(schema, create(schema, message)));
}

export function asIs(bytes: Buffer): Buffer {
  return bytes;
}

export async function listen(
  { address, credentials }: Port,
  register: (server: Server) => void,
): Promise<Listener> {
  const server = new Server(MESSAGE_SIZE);
  register(server);
  const port = await promisify(server.bindAsync.bind(server))(formatAddress(address), credentials);
  return {
    address: { ...address, port },
    async close(graceMs) {
      const drop = setTimeout(() => server.forceShutdown(), graceMs);
      await promisify(server.tryShutdown.bind(server))();
      clearTimeout(drop);
    },
  };
}
