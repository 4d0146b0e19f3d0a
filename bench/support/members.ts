// One light HTTPS server that stands for every member. Each has 50 nodes and a quota, and serves ResourceSlices.
// Every other one has Karpenter's CRDs, with a NodePool. As kube-apiserver does, it ends each watch on time, with a
// bookmark 2 seconds before.
import { once } from "node:events";
import { createServer } from "node:https";
import { aCertificate } from "../../test/support/certificates.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { aNodePool } from "../../test/support/node-pools.js";
import { aFullNode } from "./objects.js";
import { range } from "./rig.js";

export const NODES_EACH = 50;

const VERSION = { resourceVersion: "1" };
const BOOKMARK = `${JSON.stringify({ type: "BOOKMARK", object: { metadata: VERSION } })}\n`;
const GROUPS = {
  "autoscaling.x-k8s.io": { version: "v1beta1", plurals: ["capacityquotas"] },
  "resource.k8s.io": { version: "v1", plurals: ["resourceslices"] },
  "karpenter.sh": { version: "v1", plurals: ["nodeclaims", "nodepools"] },
};

const stored = (object) => ({
  ...object,
  metadata: { ...object.metadata, ...VERSION, uid: "MEMBER", generation: 1 },
});
/** In five pools. A member's own name goes in the place of MEMBER. */
const NODES = range(NODES_EACH, (index) => {
  const node = aFullNode(50 * index + (index % 5));
  node.metadata.uid += "-MEMBER";
  node.spec.providerID += "-MEMBER";
  return JSON.stringify(node);
});
const ITEMS = {
  nodes: NODES.join(),
  capacityquotas: JSON.stringify(stored(quotaObject("all", { cpu: 1e4, nodes: 1e3 }))),
  nodepools: JSON.stringify(stored(aNodePool("pool-1"))),
};

export async function startMembers(folder) {
  const [{ cert, key }, user] = await Promise.all([
    aCertificate(folder),
    aCertificate(folder, "/CN=quorate"),
  ]);
  const [servers, silent, nodeWatches] = [new Map(), new Set(), new Map()];

  function answer(request, response) {
    const { pathname, searchParams: query } = new URL(request.url, "https://members");
    const [, index, root, ...path] = pathname.split("/");
    const member = `member-${index.padStart(5, "0")}`;
    const isSilent = () => silent.has(members.groupOf(Number(index)));
    const send = (body) => response.end(typeof body === "string" ? body : JSON.stringify(body));
    members.requests++;
    if (isSilent()) return;
    if (root === "readyz") return send("ok");
    if (path.at(-1) === "kube-system") return send({ metadata: { uid: member } });

    if (root === "apis") {
      const group = path[0] === "karpenter.sh" && index % 2 === 1 ? undefined : GROUPS[path[0]];
      if (!group) return response.writeHead(404).end("404 page not found");
      if (path.length === 1) return send({ versions: [{ version: group.version }] });
      if (path.length === 2) return send({ resources: group.plurals.map((name) => ({ name })) });
    }
    const plural = path.at(-1);
    if (!query.has("watch")) {
      if (plural === "nodes") members.listed.add(Number(index));
      const items = (ITEMS[plural] ?? "").replaceAll("MEMBER", member);
      return send(`{"metadata":{"resourceVersion":"1"},"items":[${items}]}`);
    }

    response.flushHeaders();
    const duration = 1000 * Number(query.get("timeoutSeconds"));
    const timers = [
      setTimeout(() => isSilent() || response.write(BOOKMARK), duration - 2000),
      setTimeout(() => isSilent() || response.end(), duration),
    ];
    response.on("close", () => timers.forEach(clearTimeout));
    if (plural === "nodes") nodeWatches.set(Number(index), { response, member });
  }

  const members = {
    requests: 0,
    /** The members whose nodes have been listed. */
    listed: new Set(),
    /** A tenth of the members can be made unreachable, and another tenth silent. */
    groupOf: (index) => ({ 2: "unreachable", 5: "silent" })[index % 10] ?? "healthy",
    clusterOf: (index) => ({
      server: `https://127.0.0.1:${servers.get(members.groupOf(index)).address().port}/${index}`,
      "certificate-authority-data": btoa(cert),
    }),
    user: { "client-certificate-data": btoa(user.cert), "client-key-data": btoa(user.key) },
    /** As a kubelet does every 5 minutes, with nothing changed that counts. */
    reportStatus(index, node) {
      const { response, member } = nodeWatches.get(index);
      if (!response.writableEnded)
        response.write(`{"type":"MODIFIED","object":${NODES[node].replaceAll("MEMBER", member)}}\n`);
    },
    fail() {
      silent.add("silent");
      servers.get("unreachable").close().closeAllConnections();
    },
    stop() {
      for (const server of servers.values()) server.close().closeAllConnections();
    },
  };

  for (const group of ["healthy", "unreachable", "silent"]) {
    const server = createServer(
      { cert, key, ca: user.cert, requestCert: true, keepAliveTimeout: 90_000 },
      answer,
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    servers.set(group, server);
  }
  return members;
}
