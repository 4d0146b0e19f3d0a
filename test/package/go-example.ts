// `npm run test:go`. Go's first build of gRPC takes over a minute, so this is not in the suite.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { anAccount, mayDo } from "../support/accounts.js";
import { aNode, aQuota } from "../support/builders.js";
import { aCertificate } from "../support/certificates.js";
import { scratchFolder } from "../support/folder.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { blocksOf } from "../support/manual.js";
import { needs } from "../support/programs.js";
import { launch, serve } from "../support/service.js";
import { CHECKOUT, run } from "./install.js";

const MODULE = join(CHECKOUT, "clients/go");
/** Where Debian's packages put Go's libraries. */
const LIBRARIES = process.env.GO_LIBRARIES ?? "/usr/share/gocode";

describe("the Go example", function () {
  this.timeout(60_000);
  const folder = scratchFolder();
  let workspace;
  const example = (...args) => run(workspace, join(workspace, "example"), args);

  before(async function () {
    this.timeout(10 * 60_000);
    const hasGo = await run(CHECKOUT, "go", ["version"]).then(Boolean, () => false);
    const hasLibraries = existsSync(join(LIBRARIES, "src/google.golang.org/grpc"));
    assert.ok(hasGo && hasLibraries, "this needs Go and its gRPC libraries; see clients/go/README.md");
    workspace = mkdtempSync(join(tmpdir(), "quorate-go-"));
    cpSync(MODULE, join(workspace, "src/quorate.invalid/client"), { recursive: true });
    const env = { GO111MODULE: "off", GOPATH: workspace + delimiter + LIBRARIES };
    await run(workspace, "go", ["build", "-o", "example", "quorate.invalid/client/example"], env);
  });
  after(() => workspace && rmSync(workspace, { recursive: true, force: true }));

  it("prints what its page shows, and is told why when the quota is full", async () => {
    const service = await serve();
    try {
      const server = ["-server", service.addresses.grpc];
      assert.equal(await example(...server), blocksOf("clients/go/README.md", "text")[0]);
      assert.match(
        await example(...server, "-id", "more"),
        /add no nodes\n {2}c5-large had room for 0 nodes/,
      );
    } finally {
      await service.stop();
    }
  });

  describe("with access control", () => {
    needs("openssl", ...KUBE_PROGRAMS);
    let kube, service;
    after(() => Promise.all([service?.stop(), kube?.stop()]));

    it("sends its token over TLS, and is refused without one", async () => {
      kube = await startKube();
      await kube.apply(aQuota("c5-large", { nodes: 3 }), aNode("first"));
      const rules = [mayDo("list", "inventories"), mayDo("create", "reservations")];
      const { token } = await anAccount(kube, "go", { "": rules });
      const { certFile, keyFile } = await aCertificate(folder.path());
      const tls = ["--tls-cert", certFile, "--tls-key", keyFile];
      service = launch(["--kubeconfig", kube.kubeconfig, "--auth", "kubernetes", ...tls]);
      const [, address] = await service.until(() => [
        .../"grpc":"(.*?)"[^]*"msg":"ready"/.exec(service.output()),
      ]);

      const flags = ["-server", address, "-ca", certFile];
      await assert.rejects(example(...flags), /Unauthenticated/);
      assert.match(
        await example(...flags, "-token-file", folder.write("token", `${token}\n`)),
        /add 2 nodes/,
      );
    });
  });
});
