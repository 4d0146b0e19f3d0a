// Any number of members from one API server: each has its own path, and there the server has another identity.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, createServer, request as send } from "node:https";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { aCapiCluster } from "../../test/support/fleet-objects.js";
import { aSecret } from "../../test/support/members.js";

export const INVENTORY = "eu";

export async function startMembers(kube, certificate) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(kube.caFile) });
  const server = createServer(certificate, (request, response) => {
    const [, name, path] = /^\/([^/]+)(.*)/.exec(request.url);
    const relayed = send(kube.url + path, { method: request.method, headers: request.headers, agent });
    relayed.on("error", () => response.destroy());
    response.on("close", () => response.writableFinished || relayed.destroy());
    relayed.on("response", (answer) => {
      response
        .writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] })
        .flushHeaders();
      if (!path.includes("/namespaces/kube-system")) return void pipeline(answer, response, () => undefined);
      text(answer).then(
        (json) => response.end(json.replace(/"uid":".*?"/, `"uid":"uid-of-${name}"`)),
        () => response.destroy(),
      );
    });
    request.pipe(relayed);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    /** What the hub needs to list a member and reach it. */
    objectsOf(name) {
      const cluster = {
        server: `https://127.0.0.1:${server.address().port}/${name}`,
        "certificate-authority-data": btoa(certificate.cert),
      };
      const place = `${INVENTORY}/${name}`;
      return [aSecret(place, kube, undefined, cluster), aCapiCluster(place)];
    },
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
