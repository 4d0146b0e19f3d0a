// Heap and buffers after a collection, beside client-node's informer. Both are fed the same nodes of 8 KB, in
// 150 shapes, in process.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const HEAP = fileURLToPath(new URL("../support/heap.ts", import.meta.url));
const NODES = 50_000;

async function bytesOfNode(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    "--import",
    "tsx",
    "--expose-gc",
    HEAP,
    NODES,
    ...args,
  ]);
  return Number(stdout) / NODES;
}

export async function memory(rig, report) {
  const [ours, theirs] = await Promise.all([bytesOfNode((await rig.redis()).url), bytesOfNode()]);
  report.ratio("Heap for each of 50,000 nodes, in KB", "gRPC", ours / 1000, { atMost: 2 });
  report.ratio("The same, over that of client-node's informer", "gRPC", ours / theirs, { atMost: 0.2 });
}
