import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { aKubeconfig } from "../support/members.js";

const KUBECONFIG = `
current-context: east
clusters:
  - { name: east, cluster: { server: "https://127.0.0.1:1", certificate-authority: ca.crt } }
  - { name: west, cluster: { server: "https://127.0.0.1:2" } }
  - { name: plain, cluster: { server: "http://127.0.0.1:3" } }
  - { name: bare, cluster: { server: "127.0.0.1:4" } }
users:
  - { name: me, user: { token: s3cret } }
contexts:
  - { name: east, context: { cluster: east, user: me } }
  - { name: west, context: { cluster: west, user: me } }
  - { name: plain, context: { cluster: plain, user: me } }
  - { name: bare, context: { cluster: bare, user: me } }
  - { name: no-cluster, context: { cluster: gone, user: me } }
  - { name: no-user, context: { cluster: east, user: gone } }
`;

describe("loadKubeConfig", () => {
  const environment = process.env;
  let folder, file;

  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "quorate-kubeconfig-"));
    file = join(folder, "config");
    writeFileSync(file, KUBECONFIG);
  });
  afterEach(() => {
    process.env = environment;
    rmSync(folder, { recursive: true });
  });

  it("reads a file in UTF-16, as PowerShell's > writes it", () => {
    writeFileSync(file, `\ufeff${KUBECONFIG}`, "utf16le");
    assert.equal(loadKubeConfig({ file }).getCurrentUser().token, "s3cret");
  });

  it("uses the current context, with paths relative to the file", () => {
    const cluster = loadKubeConfig({ file }).getCurrentCluster();
    assert.equal(cluster.server, "https://127.0.0.1:1");
    assert.equal(cluster.caFile, join(folder, "ca.crt"));
  });

  it("uses the context that is named", () => {
    assert.equal(loadKubeConfig({ file, context: "west" }).getCurrentCluster().server, "https://127.0.0.1:2");
  });

  for (const [context, message] of [
    ["north", /there is no context "north"; pass --context with one of "east", "west"/],
    ["no-cluster", /names the cluster "gone", which is not there/],
    ["no-user", /names the user "gone", which is not there/],
    ["plain", /has no TLS; to allow that, set insecure-skip-tls-verify/],
    ["bare", /must be a URL/],
  ]) {
    it(`says what is wrong with the context ${context}`, () => {
      assert.throws(() => loadKubeConfig({ file, context }), message);
    });
  }

  for (const [what, content, message] of [
    ["empty", "\n", /config": it is empty/],
    ["without a current context", KUBECONFIG.replace("current-context: east", ""), /no current-context/],
    ["not YAML, without quoting it", "users: [{ token: s3cret\n  oops: ]", /^(?!.*s3cret).*config": /s],
  ]) {
    it(`refuses a file that is ${what}`, () => {
      writeFileSync(file, content);
      assert.throws(() => loadKubeConfig({ file }), message);
    });
  }

  describe("with an exec plug-in", () => {
    const apiVersion = "client.authentication.k8s.io/v1";
    const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "hub" } }];
    const cluster = { server: "https://127.0.0.1:1", "certificate-authority": "ca.crt", extensions };
    async function callWith(script, user = {}) {
      const env = [{ name: "RUNS", value: join(folder, "runs") }];
      const exec = { apiVersion, command: "./login", args: ["from-args"], env, provideClusterInfo: true };
      writeFileSync(join(folder, "login"), `#!/bin/sh\n${script}`, { mode: 0o755 });
      writeFileSync(join(folder, "ca.crt"), "authority");
      writeFileSync(file, aKubeconfig(cluster, { exec, ...user }));
      const [config, calls] = [loadKubeConfig({ file }), [{}, {}]];
      await Promise.all(calls.map((options) => config.applyToHTTPSOptions(options)));
      return calls.map(({ headers }) => headers.Authorization);
    }

    it("runs it once, from the file's folder, and tells it of the cluster", async () => {
      const script = `echo "$KUBERNETES_EXEC_INFO" >> "$RUNS"; echo '{"status":{"token":"'$1'"}}'`;
      assert.deepEqual(await callWith(script), ["Bearer from-args", "Bearer from-args"]);
      assert.deepEqual(JSON.parse(readFileSync(join(folder, "runs"), "utf8")).spec.cluster, {
        server: cluster.server,
        "certificate-authority-data": btoa("authority"),
        config: { audience: "hub" },
      });
    });

    it("gives its complaint as the cause of a failure", () =>
      assert.rejects(callWith("echo sign in first >&2; exit 1"), {
        message: `the kubeconfig's program "./login" failed (1)`,
        cause: new Error("sign in first"),
      }));

    it("does not run it for a user that has a token", async () => {
      assert.deepEqual(await callWith("exit 1", { token: "t" }), ["Bearer t", "Bearer t"]);
    });
  });

  it("names a file that is missing", () => {
    assert.throws(() => loadKubeConfig({ file: join(folder, "missing") }), /missing": .*no such file/);
  });

  it("uses the pod's own cluster when no file is named", () => {
    process.env = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "5" };
    assert.equal(loadKubeConfig({}).getCurrentCluster().server, "https://[::1]:5");
    assert.throws(() => loadKubeConfig({ context: "east" }), /--context needs --kubeconfig/);
  });

  it("falls back to nothing outside a pod", () => {
    process.env = { KUBECONFIG: file };
    assert.throws(() => loadKubeConfig({}), /pass --kubeconfig FILE/);
  });
});
