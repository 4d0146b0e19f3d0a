// As much of a kubelet as a port-forward needs. The real API server finds it through a Node and a Pod.
import { once } from "node:events";
import { createServer } from "node:https";
import { connect } from "node:net";
import { WebSocketServer } from "ws";
import { aCertificate } from "../support/certificates.js";

const [DATA, ERRORS] = [0, 1];

/** Stores a ready pod of the Deployment, whose ports are those of `host`. */
export async function startKubelet(kube, deployment, host, folder) {
  const server = createServer(await aCertificate(folder)).listen(0, "127.0.0.1");
  const sockets = new WebSocketServer({ server, handleProtocols: () => "v4.channel.k8s.io" });
  sockets.on("connection", (webSocket, { url }) => {
    const port = Number(new URLSearchParams(url.split("?")[1]).get("port"));
    const send = (channel, bytes) => webSocket.send(Buffer.concat([Buffer.of(channel), bytes]));
    // Each channel starts with the port's number, low byte first.
    for (const channel of [DATA, ERRORS]) send(channel, Buffer.of(port % 256, port >> 8));
    const pod = connect({ host, port, noDelay: true })
      .on("data", (bytes) => send(DATA, bytes))
      .on("error", ({ message }) => send(ERRORS, Buffer.from(message)))
      .on("close", () => webSocket.close());
    webSocket.on("message", (bytes) => pod.write(bytes.subarray(1))).on("close", () => pod.destroy());
  });
  await once(server, "listening");

  const { namespace, name } = deployment.metadata;
  const { metadata, spec } = deployment.spec.template;
  const pod = {
    ...{ apiVersion: "v1", kind: "Pod", metadata: { namespace, name, labels: metadata.labels } },
    spec: { ...spec, nodeName: "host" },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  };
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
  };
  await kube.apply({ apiVersion: "v1", kind: "Node", metadata: { name: "host" }, status }, pod);
  const cut = () => sockets.clients.forEach((each) => each.terminate());
  return { pod, cut, stop: () => (cut(), server.close()) };
}
