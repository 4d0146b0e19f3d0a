// The calls that Cluster Autoscaler makes to an externalgrpc provider and to a gRPC expander, in its order.
import { fromBinary } from "@bufbuild/protobuf";
import { Client, credentials as channels, status } from "@grpc/grpc-js";
import { Expander } from "../../../src/gen/autoscaler/expander_pb.js";
import { CloudProvider } from "../../../src/gen/autoscaler/externalgrpc_pb.js";
import { asIs, encode, pathOf } from "../../../src/runtime/grpc.js";

/** Every method of a service by its name, such as `nodeGroups`. Nothing is retried. */
function clientOf(service, { address, credentials = channels.createInsecure(), timeoutMs = 5000 }) {
  const client = new Client(address, credentials, { "grpc.use_local_subchannel_pool": 1 });
  const call =
    (method) =>
    (request = {}) =>
      new Promise((resolve, reject) =>
        client.makeUnaryRequest(
          pathOf(method),
          asIs,
          (bytes) => fromBinary(method.output, bytes),
          encode(method.input, request),
          { deadline: Date.now() + timeoutMs },
          (error, answer) => (error ? reject(error) : resolve(answer)),
        ),
      );
  return { client, ...Object.fromEntries(service.methods.map((method) => [method.localName, call(method)])) };
}

/**
 * `address` is that of the proxy or of the provider itself, with `credentials` for TLS and `timeoutMs`
 * for `grpc_timeout`. `expander` has the same three.
 */
export function anAutoscaler({ expander: expanderAt, ...providerAt }) {
  const provider = clientOf(CloudProvider, providerAt);
  const expander = expanderAt && clientOf(Expander, expanderAt);

  /** The start of a loop: each group with its `size`. */
  async function look() {
    await provider.refresh();
    const groups = [];
    for (const group of (await provider.nodeGroups()).groups)
      groups.push({ ...group, size: (await provider.nodeGroupTargetSize({ id: group.id })).size });
    return groups;
  }

  /** The groups that the expander leaves. If it fails, that is all of them. */
  async function expand(groups, count) {
    const templates = {};
    for (const { id } of groups) {
      const template = await provider.nodeGroupTemplateNodeInfo({ id }).catch((error) => {
        if (error.code !== status.UNIMPLEMENTED) throw error;
      });
      if (template) templates[id] = template.node;
    }
    if (!expander || groups.length === 0) return groups;
    const options = groups.map(({ id, debug }) => ({ group: id, count, debug, pods: [A_POD] }));
    const best = await expander.bestOptions({ options, templates }).catch(() => ({ options }));
    return groups.filter(({ id }) => best.options.some(({ group }) => group === id));
  }

  return {
    provider,
    expander,
    look,

    /**
     * One loop, with pending pods that need `count` nodes of any of the groups `among`. With `balance` those
     * are similar groups. Gives how many were `added`, and the `error` of an increase that failed.
     */
    async scaleUp(count, { among, balance = false } = {}) {
      const open = (await look()).filter(
        ({ id, size, maxSize }) => size < maxSize && (among?.includes(id) ?? true),
      );
      const [best] = await expand(open, count);
      let added = 0;
      for (const [id, delta] of best ? spread(count, balance ? open : [best]) : []) {
        try {
          await provider.nodeGroupIncreaseSize({ id, delta });
        } catch (error) {
          return { added, error };
        }
        added += delta;
      }
      return { added };
    },

    /** Deletes machines that never became Nodes, under the names and the mark that it makes up for them. */
    removeUnregistered(id, machines) {
      const annotations = { "k8s.io/cluster-autoscaler/fake-node-reason": "unregistered" };
      const nodes = machines.map(({ spec }) => ({
        providerId: spec.providerID,
        name: spec.providerID,
        annotations,
      }));
      return provider.nodeGroupDeleteNodes({ id, nodes });
    },

    close() {
      provider.client.close();
      expander?.client.close();
    },
  };
}

/** An encoded Pod with nothing but the name "web". */
export const A_POD = Buffer.from("\x0a\x05\x0a\x03web");

/** Each node goes to the smallest group that is below its maximum. */
export function spread(count, groups) {
  const deltas = new Map();
  const sizeOf = ({ id, size }) => size + (deltas.get(id) ?? 0);
  for (let left = count; left > 0; left--) {
    const [smallest] = groups
      .filter((group) => sizeOf(group) < group.maxSize)
      .sort((a, b) => sizeOf(a) - sizeOf(b));
    if (smallest) deltas.set(smallest.id, (deltas.get(smallest.id) ?? 0) + 1);
  }
  return deltas;
}
