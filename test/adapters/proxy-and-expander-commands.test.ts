import assert from "node:assert/strict";
import { credentials, ServerCredentials, status } from "@grpc/grpc-js";
import { aQuota } from "../support/builders.js";
import { aCertificate } from "../support/certificates.js";
import { aCluster } from "../support/cluster.js";
import { scratchFolder } from "../support/folder.js";
import { listening } from "../support/listening.js";
import { runPlugIn, stoppedAfterEach } from "../support/plug-ins.js";
import { needs } from "../support/programs.js";
import { quorate } from "../support/service.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aProvider } from "../support/stand-ins/provider.js";

const byName = (address) => address.replace("127.0.0.1", "localhost");
const pem = (text) => Buffer.from(text);

describe("quorate proxy and quorate expander", () => {
  needs("openssl");
  const folder = scratchFolder();
  const keep = stoppedAfterEach();

  async function aServer() {
    const cluster = await aCluster([aQuota("ten", { nodes: 10 })]);
    // "quorate why" shows the denials of the last hour, by the real clock.
    await cluster.pass(Date.now() - cluster.clock.time);
    return keep(await listening(cluster)).addresses.grpc;
  }

  it("enforces with certificates on both sides of the proxy, and exits cleanly", async () => {
    const [ofAutoscaler, ofProxy, ofProvider] = await Promise.all(
      ["autoscaler", "proxy", "provider"].map((name) => aCertificate(folder.path(), `/CN=${name}`)),
    );
    const pair = { cert_chain: pem(ofProvider.cert), private_key: pem(ofProvider.key) };
    const provider = keep(
      await aProvider({
        groups: [{ id: "a" }],
        credentials: ServerCredentials.createSsl(pem(ofProxy.cert), [pair], true),
      }),
    );
    const proxy = keep(
      await runPlugIn("proxy", [
        ...["--enforce", "--server", await aServer(), "--provider", provider.address],
        ...[
          "--tls-cert",
          ofProxy.certFile,
          "--tls-key",
          ofProxy.keyFile,
          "--client-ca",
          ofAutoscaler.certFile,
        ],
        ...[
          "--provider-cert",
          ofProxy.certFile,
          "--provider-key",
          ofProxy.keyFile,
          "--provider-ca",
          ofProvider.certFile,
        ],
      ]),
    );
    const callerWith = (...identity) =>
      keep(
        anAutoscaler({
          address: byName(proxy.address),
          credentials: credentials.createSsl(pem(ofProxy.cert), ...identity),
        }),
      );

    await assert.rejects(callerWith().look(), { code: status.UNAVAILABLE });
    await assert.rejects(callerWith(pem(ofProvider.key), pem(ofProvider.cert)).look(), {
      code: status.UNAVAILABLE,
    });
    assert.deepEqual(await callerWith(pem(ofAutoscaler.key), pem(ofAutoscaler.cert)).scaleUp(12), {
      added: 10,
    });

    assert.deepEqual(await proxy.stop("SIGTERM"), { code: 0, signal: null });
    const logged = proxy
      .output()
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).msg);
    assert.deepEqual(logged.slice(1), ["listening", "reserved", "stopping"]);
  });

  it("is a shadow by default, and `quorate why` shows what the expander would have vetoed", async () => {
    const [server, { cert, certFile, keyFile }] = [await aServer(), await aCertificate(folder.path())];
    const provider = keep(await aProvider({ groups: [{ id: "a" }] }));
    const expander = keep(
      await runPlugIn("expander", ["--server", server, "--tls-cert", certFile, "--tls-key", keyFile]),
    );
    const expanderAt = { address: byName(expander.address), credentials: credentials.createSsl(pem(cert)) };

    assert.deepEqual(
      await keep(anAutoscaler({ address: provider.address, expander: expanderAt })).scaleUp(12),
      { added: 12 },
    );
    await expander.until(async () =>
      assert.match(
        (await quorate(["why", "--server", server])).stdout,
        /cluster-autoscaler \(a\) asked in a dry run for 12[^]*Last heard from: the expander \(in shadow mode\)/,
      ),
    );
    assert.deepEqual(await expander.stop("SIGTERM"), { code: 0, signal: null });
  });

  for (const [args, complaint] of [
    ["expander", /only over TLS/],
    ["proxy --provider 127.0.0.1:1 --listen 0.0.0.0:0", /give --client-ca, or pass --insecure/],
    ["proxy --provider 127.0.0.1:1 --client-ca ca.crt", /needs --tls-cert/],
  ]) {
    it(`does not start as "quorate ${args}"`, async () => {
      const { code, stderr } = await quorate(args.split(" "));
      assert.equal(code, 2);
      assert.match(stderr, complaint);
    });
  }
});
