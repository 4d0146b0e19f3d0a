import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { connect } from "node:tls";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { Quorate } from "../../clients/typescript/index.js";
import { followCertificate } from "../../src/files/certificate.js";
import { suggest } from "../../src/cli/session.js";
import { serverCredentials } from "../../src/runtime/grpc.js";
import { aCertificate } from "../support/certificates.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { needs, program } from "../support/programs.js";
import { quorate, serve } from "../support/service.js";
import { aStage } from "../support/stage.js";

const run = promisify(execFile);

describe("TLS", () => {
  needs("openssl", "grpcurl", "curl");
  const folder = scratchFolder();
  const stage = aStage();
  let service;
  afterEach(() => service?.stop());

  /** Lays the pair out as the kubelet does a Secret, in place of the one before. */
  function mount(version, { cert, key }) {
    mkdirSync(folder.path(version));
    folder.write(`${version}/tls.crt`, cert);
    folder.write(`${version}/tls.key`, key);
    symlinkSync(version, folder.path("next"));
    renameSync(folder.path("next"), folder.path("data"));
    return ["--tls-cert", folder.path("data/tls.crt"), "--tls-key", folder.path("data/tls.key")];
  }
  const grpcurl = async (...flags) =>
    (await run(await program("grpcurl"), [...flags, service.addresses.grpc, "grpc.health.v1.Health/Check"]))
      .stdout;
  const curl = async (scheme, ...flags) =>
    (
      await run(await program("curl"), [
        "-sSf",
        "--noproxy",
        "*",
        ...flags,
        `${scheme}://${service.addresses.http}/readyz`,
      ])
    ).stdout;
  async function assertServes({ certFile }) {
    for (const version of ["--http1.1", "--http2"])
      assert.equal(await curl("https", version, "--cacert", certFile), "ok\n");
    assert.match(await grpcurl("-cacert", certFile), /"SERVING"/);
  }

  it("serves both ports, follows a renewed Secret, and keeps the last good pair", async () => {
    const [first, second] = [await aCertificate(folder.path()), await aCertificate(folder.path())];
    service = await serve(mount("1", first), { ready: false });
    await eventually(() => assertServes(first));
    await assert.rejects(curl("http"));
    const client = new Quorate({ address: service.addresses.grpc, tls: { ca: first.cert } });
    const clusterName = async () => (await client.getCluster({})).cluster.name;
    assert.equal(await clusterName(), "local");

    const logged = (pattern) => eventually(() => assert.match(service.process.output(), pattern));
    mount("2", { cert: second.cert, key: first.key });
    await logged(/tls.key: is not the key of .*tls.crt; the certificate stays as it was/);
    mount("3", { cert: second.cert + first.cert.slice(0, 200), key: second.key });
    await logged(/tls.crt: cannot be served/);
    await assertServes(first);

    mount("4", second);
    await eventually(() => assertServes(second));
    await assert.rejects(grpcurl("-cacert", first.certFile));
    assert.equal(await clusterName(), "local", "an open connection goes on");
    client.close();
    assert.deepEqual(await service.stop("SIGTERM"), { code: 0, signal: null });
  });

  it("tells a command what is wrong between it and the service", async () => {
    const [ours, other] = [await aCertificate(folder.path()), await aCertificate(folder.path())];
    service = await serve(mount("1", ours), { ready: false });
    const [secure, plain] = [service.addresses.grpc, (await stage.service()).address];
    const get = (server, ...flags) => quorate(["get", "clusters", "--server", server, ...flags]);
    const [trusting, ...failures] = await Promise.all([
      get(secure, "--ca", ours.certFile, "--timeout", "10s"),
      get(secure),
      get(secure, "--ca", other.certFile),
      get(plain, "--tls"),
    ]);
    assert.deepEqual([trusting.code, trusting.stderr], [0, ""]);
    assert.deepEqual(
      failures.map(({ code, stderr }) => `${code} ${stderr.replace(/^.*?\(/, "(").trim()}`),
      [
        "2 (it hung up at once, so it may speak only TLS). If it does, give --ca FILE, or --tls for a public authority.",
        "2 (its certificate is not trusted). Give the authority that signed it with --ca FILE.",
        "2 (it does not speak TLS). Leave out --ca and --tls, or start the service with --tls-cert and --tls-key.",
      ],
    );
  });

  it("does not start with a bad pair", async () => {
    const { certFile, keyFile } = await aCertificate(folder.path());
    const { code, stderr } = await quorate(["serve", "--tls-cert", keyFile, "--tls-key", keyFile]);
    assert.deepEqual([code, /key: is not a certificate in PEM/.test(stderr)], [2, true]);
    const follow = (tlsCert, tlsKey) => () => followCertificate({ tlsCert, tlsKey }, console);
    assert.throws(follow(certFile, undefined), /give both --tls-cert and --tls-key/);
    assert.throws(follow(certFile, certFile), /crt: is not an unencrypted key in PEM/);
    assert.throws(follow(certFile, folder.path("none")), /none: cannot be read: no such file/);
  });

  describe("a gRPC server", () => {
    let server;
    afterEach(() => server.forceShutdown());
    function listen({ cert, key }, clientCa?) {
      server = new grpc.Server();
      const credentials = serverCredentials({ current: { cert, key }, onChange: () => () => {} }, clientCa);
      return promisify(server.bindAsync.bind(server))("127.0.0.1:0", credentials);
    }

    it("is not trusted at an address that its certificate lacks", async () => {
      const pair = await aCertificate(folder.path(), "/CN=test", "DNS:quorate.invalid");
      const client = new Quorate({
        address: `127.0.0.1:${await listen(pair)}`,
        tls: { ca: pair.cert },
        timeoutMs: 500,
      });
      await assert.rejects(client.getCluster({}), { tlsFault: "misnamed" }).finally(() => client.close());
    });

    it("takes only callers of the client authority, if it has one", async () => {
      const [own, known, stranger] = await Promise.all(
        ["a", "b", "c"].map((name) => aCertificate(folder.path(), `/CN=${name}`)),
      );
      const port = await listen(own, known.cert);
      async function isGreeted({ cert, key }) {
        const socket = connect({ host: "127.0.0.1", port, ca: own.cert, cert, key, ALPNProtocols: ["h2"] });
        const outcomes = [once(socket, "data").then(() => true), once(socket, "close").then(() => false)];
        return Promise.race(outcomes)
          .catch(() => false)
          .finally(() => socket.destroy());
      }
      assert.deepEqual(await Promise.all([known, stranger, {}].map(isGreeted)), [true, false, false]);
    });
  });

  it("is kept in the commands that are suggested", () => {
    const aimed = { server: ["q:1"], cluster: "local" };
    assert.equal(suggest({ ...aimed, ca: "ca.crt" }, "why"), "quorate why --server q:1 --ca ca.crt");
    assert.equal(suggest({ ...aimed, tls: true }, "why"), "quorate why --server q:1 --tls");
  });
});
