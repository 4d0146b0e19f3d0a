// Only `npm run test:go` runs these, because k8s.io/api takes long to download and to compile.
import assert from "node:assert/strict";
import { run } from "../../package/install.js";
import { anAccount, mayDo } from "../../support/accounts.js";
import { aNode, aQuota } from "../../support/builders.js";
import { aCertificate } from "../../support/certificates.js";
import { scratchFolder } from "../../support/folder.js";
import { KUBE_PROGRAMS, startKube } from "../../support/kube.js";
import { needs } from "../../support/programs.js";
import { launch, serve } from "../../support/service.js";
import { aModule, go, MODULE } from "./toolchain.js";

describe("the Go client, with Kubernetes", function () {
  this.timeout(10 * 60_000);
  needs("go", "openssl", ...KUBE_PROGRAMS);
  const folder = scratchFolder();
  let kube, service;
  afterEach(() => Promise.all([service?.stop(), kube?.stop()]));

  it("makes an ask from a corev1.Node", async () => {
    await aModule(folder.path(), "kubernetes");
    await go(folder.path(), [
      "mod",
      "edit",
      "-require",
      "k8s.io/api@v0.36.2",
      "-require",
      "k8s.io/apimachinery@v0.36.2",
    ]);
    await go(folder.path(), ["mod", "tidy"]);
    await go(folder.path(), ["build"]);
    service = await serve();
    assert.equal(
      await run(folder.path(), folder.path("kubernetes"), [service.addresses.grpc]),
      "3 map[] map[cpu:1500m memory:100Gi]\n",
    );
  });

  it("sends a ServiceAccount's token over TLS, and is refused without one", async () => {
    await go(MODULE, ["build", "-o", folder.path(), "./example"]);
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

    const example = (...flags) =>
      run(folder.path(), folder.path("example"), ["-server", address, "-ca", certFile, ...flags]);
    await assert.rejects(example(), /Unauthenticated/);
    assert.match(await example("-token-file", folder.write("token", `${token}\n`)), /add 2 nodes/);
  });
});
