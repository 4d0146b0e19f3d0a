// The pretend cloud as an externalgrpc provider. With no proxy in front, it stands for a built-in one.
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { status } from "@grpc/grpc-js";
import { CloudProvider } from "../../../src/gen/autoscaler/externalgrpc_pb.js";
import { aProvider, aTemplate, refuse } from "../../support/stand-ins/provider.js";
import { sizeOf } from "./instance-types.js";
import { asIs } from "../../../src/runtime/grpc.js";

export async function startProvider(cluster, groups, bootMs) {
  const provider = await aProvider({
    groups: groups.map(({ id, labels, type }) => ({ id, labels, capacity: type.capacity })),
    makeNode: ({ metadata, spec }) =>
      void cluster.boot(metadata.name, spec.providerID, metadata.labels, bootMs),
    register(server) {
      // The autoscaler keeps these answers, and would repeat a failed call for every node.
      const answers = { GPULabel: field(1, "example.com/gpu"), GetAvailableGPUTypes: Buffer.alloc(0) };
      for (const [name, answer] of Object.entries(answers)) {
        const path = `/${CloudProvider.typeName}/${name}`;
        server.register(path, (_, respond) => respond(null, answer), asIs, asIs, "unary");
      }
    },
  });

  const { nodeGroupDeleteNodes } = provider.methods;
  Object.assign(provider.methods, {
    nodeGroupGetOptions: () => refuse("the defaults hold", status.UNIMPLEMENTED),
    nodeGroupTemplateNodeInfo: ({ id }) => ({ node: templateOf(groups.find((group) => group.id === id)) }),
    async nodeGroupDeleteNodes(request) {
      nodeGroupDeleteNodes(request);
      for (const { providerId } of request.nodes) await cluster.terminate(providerId);
      return {};
    },
  });

  let hasRefused = false;
  return {
    ...provider,
    hasRefused: () => hasRefused,
    /** Makes every increase fail from now on. */
    runOutOfStock() {
      provider.methods.nodeGroupIncreaseSize = () => ((hasRefused = true), refuse("out of stock"));
    },
  };
}

/** Quorate's Node message has no `status.allocatable`, so it is appended, and a reader merges the two. */
function templateOf({ id, labels, type }) {
  const allocatable = Object.entries(sizeOf(type).allocatable).map(([resource, amount]) =>
    field(2, Buffer.concat([field(1, resource), field(2, field(1, amount))])),
  );
  return Buffer.concat([
    aTemplate({ id, labels, capacity: type.capacity }),
    field(3, Buffer.concat(allocatable)),
  ]);
}

function field(number, content) {
  const writer = new BinaryWriter().tag(number, WireType.LengthDelimited);
  return Buffer.from(writer.bytes(Buffer.from(content)).finish());
}
