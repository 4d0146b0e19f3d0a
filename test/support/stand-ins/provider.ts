// A cloud provider that speaks Cluster Autoscaler's externalgrpc protocol, and whose cloud is a callback.
import { randomUUID } from "node:crypto";
import { fromBinary } from "@bufbuild/protobuf";
import { ServerCredentials, status } from "@grpc/grpc-js";
import { CloudProvider } from "../../../src/gen/autoscaler/externalgrpc_pb.js";
import { NodeSchema } from "../../../src/gen/autoscaler/node_pb.js";
import { formatAddress } from "../../../src/runtime/listener.js";
import { HOSTNAME } from "../../../src/model/names.js";
import { aNode, textValues } from "../builders.js";
import { MESSAGE_SIZE } from "../../../src/adapters/cluster-autoscaler/message-size.js";
import { encode, pathOf, serveGrpc } from "../../../src/runtime/grpc.js";

/** A template in Kubernetes' protobuf encoding. Like a real one, it has a hostname that no node will get. */
export function aTemplate({ id, labels = {}, capacity = { cpu: 4 } }) {
  const name = `template-node-for-${id}`;
  const quantities = Object.entries(textValues(capacity)).map(([resource, text]) => [resource, { text }]);
  return encode(NodeSchema, {
    metadata: { name, labels: { ...labels, [HOSTNAME]: name } },
    status: { capacity: Object.fromEntries(quantities) },
  });
}

/**
 * Each of `groups` has an `id`, and may have `labels`, `capacity`, `maxSize` (100) and `zeroOrMax`.
 * `makeNode` gets a Node object for each new machine, before the increase is answered. Without it,
 * machines never register. `register` may add methods to the grpc-js server, or take the place of ours.
 */
export async function aProvider({
  groups: given,
  makeNode = () => undefined,
  templates = true,
  credentials = ServerCredentials.createInsecure(),
  register = () => undefined,
}) {
  const groups = new Map(given.map((group) => [group.id, { maxSize: 100, ...group, machines: [] }]));
  const groupOf = (id) => groups.get(id) ?? refuse(`no group ${id}`);
  const shown = ({ id, maxSize }) => ({ id, maxSize, debug: `${id} (0:${maxSize})` });
  const isNode = (node) => (machine) => machine.spec.providerID === node.providerId;

  const methods = {
    refresh: () => ({}),
    nodeGroups: () => ({ groups: [...groups.values()].map(shown) }),
    nodeGroupForNode({ node }) {
      const group = [...groups.values()].find(({ machines }) => machines.some(isNode(node)));
      return { group: group ? shown(group) : {} };
    },
    nodeGroupTargetSize: ({ id }) => ({ size: groupOf(id).machines.length }),
    nodeGroupNodes: ({ id }) => ({
      instances: groupOf(id).machines.map(({ spec }) => ({ providerId: spec.providerID })),
    }),
    nodeGroupTemplateNodeInfo: ({ id }) =>
      templates ? { node: aTemplate(groupOf(id)) } : refuse("no templates", status.UNIMPLEMENTED),
    nodeGroupGetOptions: ({ id, defaults }) =>
      defaults ? { options: { zeroOrMax: groupOf(id).zeroOrMax } } : refuse("no defaults"),
    async nodeGroupIncreaseSize({ id, delta }) {
      const group = groupOf(id);
      if (delta < 1 || group.machines.length + delta > group.maxSize) refuse("size out of range");
      const machines = Array.from({ length: delta }, () => aMachine(group));
      group.machines.push(...machines);
      await Promise.all(machines.map((machine) => makeNode(machine)));
      return {};
    },
    nodeGroupDecreaseTargetSize({ id, delta }) {
      if (delta >= 0 || -delta > groupOf(id).machines.length) refuse("size out of range");
      groupOf(id).machines.splice(delta);
      return {};
    },
    nodeGroupDeleteNodes({ id, nodes }) {
      const group = groupOf(id);
      group.machines = group.machines.filter((machine) => !nodes.some((node) => isNode(node)(machine)));
      return {};
    },
  };

  const listener = await serveGrpc(
    { address: { host: "127.0.0.1", port: 0 }, credentials },
    MESSAGE_SIZE,
    (server) => {
      register(server);
      for (const method of CloudProvider.methods) {
        const answer = async ({ request }) => methods[method.localName](request);
        server.register(
          pathOf(method),
          (call, respond) => answer(call).then((response) => respond(null, response), respond),
          (response) => encode(method.output, response),
          (bytes) => fromBinary(method.input, bytes),
          "unary",
        );
      }
    },
  );
  return {
    address: formatAddress(listener.address),
    /** Replace one to make the provider misbehave. */
    methods,
    /** A group's machines, as the Nodes that they become. */
    machines: (id) => groupOf(id).machines,
    stop: () => listener.close(0),
  };
}

function aMachine({ id, labels, capacity = { cpu: 4 } }) {
  const name = `${id}-${randomUUID().slice(0, 8)}`;
  return aNode(name, {
    labels: { ...labels, [HOSTNAME]: name },
    capacity: textValues(capacity),
    providerID: `stand-in://${name}`,
  });
}

/** A Go provider's plain error reaches its caller as UNKNOWN. */
export function refuse(details, code = status.UNKNOWN) {
  throw Object.assign(new Error(details), { code, details });
}
