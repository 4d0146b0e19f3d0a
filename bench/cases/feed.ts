// A label of a Node of 8 KB is patched, and the time runs until every reader has the change. The 1,000 readers
// share 20 connections. They have one filter and may read every inventory, which is when readers share the work
// of a commit. The CPU time is that of the service and Redis, or of kube-apiserver and etcd.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { FeedService, Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { NODES, quotaObject } from "../../test/support/kube-objects.js";
import { compare, percentiles } from "../support/measure.js";
import { aFullNode } from "../support/objects.js";
import { range } from "../support/rig.js";
import { PROTOCOLS, wireTo, wireToKube } from "../support/wire.js";

const READERS = 1000;
const CONNECTIONS = 20;

/** Resolves to the time at which every stream has had this text. */
function hearing(streams, text) {
  const heard = (stream) =>
    new Promise((resolve, reject) => {
      let tail = Buffer.alloc(0);
      const fail = () => reject(new Error("a stream has ended"));
      if (stream.closed) fail();
      stream.once("close", fail);
      stream.on("data", function look(chunk) {
        if (chunk.includes(text) || Buffer.concat([tail, chunk.subarray(0, text.length)]).includes(text))
          resolve(stream.off("data", look).off("close", fail));
        tail = chunk.subarray(-text.length);
      });
    });
  return Promise.all(streams.map(heard)).then(() => performance.now());
}

export async function feed(rig, report) {
  const [kube, redis] = await Promise.all([rig.kube(["CapacityQuota"]), rig.redis()]);
  const node = aFullNode(0);
  await kube.create(
    { ...node, metadata: { ...node.metadata, resourceVersion: undefined } },
    quotaObject("all", { nodes: 1e6 }),
  );
  const service = await rig.serve("--kubeconfig", kube.kubeconfig, ...redis.flags);
  const toKube = rig.keep(wireToKube(kube));

  let changes = 0;
  /** Gives how long each group of streams took to hear of a change. */
  async function change(...groups) {
    const text = `change-${++changes}-x`;
    const [begun, heard] = [performance.now(), groups.map((streams) => hearing(streams, text))];
    await toKube.call("PATCH", `${NODES}/${node.metadata.name}`, { metadata: { labels: { mark: text } } });
    return (await Promise.all(heard)).map((time) => time - begun);
  }

  /** Each starts with the node as it is, and so shows that it is ready. */
  async function open(count, protocol) {
    const wires = range(Math.min(count, CONNECTIONS), () =>
      protocol ? wireTo(service.addresses, protocol) : wireToKube(kube),
    );
    const start = protocol
      ? [FeedService.method.watch, { kinds: [Kind.NODE] }]
      : [`${NODES}?watch=true&resourceVersion=0`];
    const streams = range(count, (index) => wires[index % wires.length].stream(...start));
    await Promise.all(streams.map((stream) => once(stream, "data")));
    return rig.keep({ streams, stop: () => wires.forEach((wire) => wire.stop()) });
  }

  for (const protocol of PROTOCOLS) {
    const [reader, watch] = [await open(1, protocol), await open(1)];
    const times = [];
    for (let turn = 0; turn < 600; turn++)
      times.push(await change(reader.streams, watch.streams).finally(() => setTimeout(2)));
    const [ours, direct] = [0, 1].map((side) =>
      percentiles(times.slice(times.length / 2).map((each) => each[side])),
    );
    report.measured(protocol, { "From a Node's change to a feed reader": ours, "To a direct watch": direct });
    report.ratio(
      "From a Node's change to a feed reader: median, over a direct watch's",
      protocol,
      ours.p50 / direct.p50,
      { atMost: 1.4 },
    );
    for (const each of [reader, watch]) each.stop();
  }

  // One side at a time, since every open stream hears every change.
  async function fanOut(name, pids, protocol) {
    const { streams, stop } = await open(READERS, protocol);
    const figures = await compare({ [name]: { call: () => change(streams), pids, calls: 30 } });
    stop();
    return report.measured(protocol ?? "", figures)[name];
  }
  const theirs = await fanOut("One change to 1,000 watches", kube.pids);
  for (const protocol of PROTOCOLS) {
    const ours = await fanOut("One change to 1,000 feed readers", [service.pid, redis.pid], protocol);
    report.ratio(
      "One change to 1,000 feed readers: CPU time, over that of 1,000 watches",
      protocol,
      ours.cpu / theirs.cpu,
      { atMost: 1 },
    );
  }
}
