import {
  fromBinary,
  type DescMessage,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { status, type Client, type Metadata, type ServiceError } from "@grpc/grpc-js";
import { CloudProvider } from "../../../gen/autoscaler/externalgrpc_pb.js";
import type { Timeout } from "../timeout.js";
import { asIs, encode, pathOf } from "../../../runtime/grpc.js";

const methods = CloudProvider.method;

/** The proxy's own calls to the provider. They carry the metadata of the autoscaler's call that caused them. */
export class Provider {
  constructor(
    private readonly client: Client,
    private readonly metadata: Metadata,
  ) {}

  async targetSize(id: string, timeout: Timeout): Promise<number> {
    return (await this.#ask(methods.nodeGroupTargetSize, { id }, timeout)).size;
  }

  /** The provider ids of the group's machines, whether or not they have registered. */
  async instances(id: string, timeout: Timeout): Promise<Set<string>> {
    const { instances } = await this.#ask(methods.nodeGroupNodes, { id }, timeout);
    return new Set(instances.map(({ providerId }) => providerId).filter(Boolean));
  }

  /** An encoded Node, if the provider has templates. */
  async template(id: string, timeout: Timeout): Promise<Uint8Array | undefined> {
    const answer = await this.#ask(methods.nodeGroupTemplateNodeInfo, { id }, timeout).catch(ifImplemented);
    return answer?.node.length ? answer.node : undefined;
  }

  /** Whether the group only ever grows to its maximum size. */
  async growsAtOnce(id: string, timeout: Timeout): Promise<boolean> {
    const answer = await this.#ask(methods.nodeGroupGetOptions, { id, defaults: {} }, timeout).catch(
      ifImplemented,
    );
    return answer?.options?.zeroOrMax ?? false;
  }

  #ask<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    timeout: Timeout,
  ): Promise<MessageShape<O>> {
    return new Promise((resolve, reject) => {
      this.client.makeUnaryRequest(
        pathOf(method),
        asIs,
        (bytes) => fromBinary(method.output, bytes),
        encode(method.input, request),
        this.metadata.clone(),
        { deadline: Date.now() + timeout() },
        (error, answer) => {
          if (answer) resolve(answer);
          else
            reject(
              new Error(`the provider's ${method.name} failed: ${String(error?.details)}`, { cause: error }),
            );
        },
      );
    });
  }
}

function ifImplemented(error: Error): undefined {
  if ((error.cause as ServiceError | undefined)?.code !== status.UNIMPLEMENTED) throw error;
}
