// A light HTTPS server that stands for the hub when the plugin generator lists Argo CD's objects.
import { once } from "node:events";
import { createServer } from "node:https";
import { CLUSTER_ANNOTATION } from "../../src/fleet/eligibility/placement.js";
import { aKubeconfig, anArgoSecret } from "../../test/support/members.js";
import { range } from "./rig.js";

export const ARGO_NAMESPACE = "inventory-0";

/** Gives the flags of a service that reads it. Each of its sets has an Application in each of the first 10 clusters. */
export async function startArgoCd(rig, { cert, key }) {
  const nameOf = (at) => `${ARGO_NAMESPACE}/cluster-${at}`;
  const config = { tlsClientConfig: { caData: btoa(cert), certData: btoa(cert), keyData: btoa(key) } };
  const items = {
    secrets: range(1000, (at) => anArgoSecret(nameOf(at), `https://cluster-${at}.example`, config)),
    applicationsets: range(1000, (at) => ({ metadata: { name: `set-${at}` } })),
    applications: range(10_000, (at) => ({
      metadata: {
        name: `application-${at}`,
        annotations: { [CLUSTER_ANNOTATION]: nameOf(at % 10) },
        ownerReferences: [{ kind: "ApplicationSet", name: `set-${Math.floor(at / 10)}` }],
      },
    })),
  };
  const server = createServer({ cert, key }, (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "https://hub");
    const all = items[pathname.split("/").at(-1)];
    if (!all) return response.writeHead(404).end();
    const from = Number(query.get("continue"));
    const to = from + Number(query.get("limit"));
    const metadata = { resourceVersion: "1", continue: to < all.length ? String(to) : "" };
    response.end(JSON.stringify({ metadata, items: all.slice(from, to) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  rig.keep({ stop: () => server.close().closeAllConnections() });

  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    "certificate-authority-data": btoa(cert),
  };
  const kubeconfig = rig.write(JSON.parse(aKubeconfig(cluster, { token: "bench" })));
  return ["--kubeconfig", kubeconfig, "--argocd-namespace", ARGO_NAMESPACE];
}
