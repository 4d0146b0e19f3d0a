import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { openHubProbe } from "../../src/server/hub-probe.js";
import { scratchFolder } from "../support/folder.js";

describe("the probe of the hub", () => {
  const folder = scratchFolder();
  let status;
  const server = createServer((_, response) => response.writeHead(status).end("{}"));
  before(() => once(server.listen(0, "127.0.0.1"), "listening"));
  after(() => server.close().closeAllConnections());

  function aProbe() {
    const cluster = { server: `http://127.0.0.1:${server.address().port}`, "insecure-skip-tls-verify": true };
    const kubeconfig = folder.write("kubeconfig", {
      clusters: [{ name: "hub", cluster }],
      users: [{ name: "hub", user: {} }],
      contexts: [{ name: "hub", context: { cluster: "hub", user: "hub" } }],
      "current-context": "hub",
    });
    return openHubProbe({ redis: "redis://unused", kubeconfig });
  }

  it("fails on an error, but not when the hub sheds load", async () => {
    const probe = await aProbe();
    const causes = [];
    for (status of [200, 429, 401, 504]) causes.push(await probe(new AbortController().signal));
    assert.deepEqual(causes, [
      undefined,
      undefined,
      "the API server answered 401 Unauthorized",
      "the API server answered 504 Gateway Timeout",
    ]);
  });
});
