import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { KubeClient } from "../../src/apiserver/client.js";
import { projectKubeconfig, projectProfileAccess } from "../../src/kube/access.js";
import { Directory } from "../../src/sources/members/directory.js";
import { execKubeconfig } from "../../src/sources/members/exec.js";
import { currentContext } from "../../src/sources/members/inline.js";
import { readProviders } from "../../src/sources/members/providers.js";
import { secretKubeconfig } from "../../src/sources/members/secret.js";
import { scratchFolder } from "../support/folder.js";
import { aKubeconfig } from "../support/members.js";
import { freePorts } from "../support/ports.js";

const SERVER = { server: "https://127.0.0.1:1" };
const apiVersion = "client.authentication.k8s.io/v1";

const inlineKubeconfig = (text) => secretKubeconfig(currentContext(text), []);

async function headersOf(config) {
  const options = {};
  await config.applyToHTTPSOptions(options);
  return options.headers;
}

describe("a member's kubeconfig", () => {
  it("is taken with inline credentials, and with file keys that are empty", async () => {
    const config = inlineKubeconfig(
      aKubeconfig({ ...SERVER, "certificate-authority": "" }, { token: "t", exec: null }),
    );
    assert.deepEqual(await headersOf(config), { Authorization: "Bearer t" });
  });

  const refusals = {
    "a token file": [aKubeconfig(SERVER, { tokenFile: "/token" }), /its user has "tokenFile"/],
    "client-node's spelling of a token file": [
      aKubeconfig(SERVER, { "token-file": "/token" }),
      /"token-file"/,
    ],
    "a server without TLS": [aKubeconfig({ server: "http://127.0.0.1:1" }, {}), /must be a URL like/],
    "a server that would cut off the path of a call": [
      aKubeconfig({ server: "https://127.0.0.1:1/x?" }, {}),
      /must be a URL like/,
    ],
    "a proxy that is no URL, without quoting it": [
      aKubeconfig({ ...SERVER, "proxy-url": "me:hunter2@proxy" }, {}),
      /^its proxy must be a URL(?!.*hunter2)/,
    ],
    "text that is no YAML, without quoting it": [
      "token: [hunter2",
      /^it is not a kubeconfig in YAML or JSON$/,
    ],
    "a key that may be a credential, without quoting it": [
      aKubeconfig(SERVER, { "hunter2.x": "y" }),
      /an unknown key/,
    ],
    "a context that is not there": ["current-context: gone", /which context/],
  };
  for (const [what, [text, message]] of Object.entries(refusals)) {
    it(`refuses ${what}`, () =>
      assert.throws(() => inlineKubeconfig(text), { name: "RefusedCredentials", message }));
  }

  it("keeps its address out of the cause of a failed call, which is logged", async () => {
    const [port] = await freePorts(1);
    const config = inlineKubeconfig(aKubeconfig({ server: `https://127.0.0.1:${port}` }, { token: "t" }));
    const error = await new KubeClient(config, 60_000, new AbortController().signal)
      .get("/api")
      .catch((error) => error);
    assert.deepEqual(
      [error.message, error.cause],
      ["the connection to the API server failed (ECONNREFUSED)", undefined],
    );
  });

  it("is not kept of a cluster's other Secrets", () => {
    assert.equal(projectKubeconfig({ metadata: { name: "prod-ca" }, data: { value: "a2V5" } }).value, "");
  });

  it("is read under either key, also in UTF-16 as PowerShell's > writes it", () => {
    const text = aKubeconfig(SERVER, { token: "t" });
    const wide = Buffer.from(`\ufeff${text}`, "utf16le").toString("base64");
    for (const data of [{ value: btoa(text) }, { value: btoa("other"), kubeconfig: wide }])
      assert.equal(projectKubeconfig({ metadata: { name: "prod" }, data }).value, text);
  });
});

describe("access providers", () => {
  const folder = scratchFolder();
  const running = (script) => {
    const execConfig = { apiVersion, command: "sh", args: ["-c", script] };
    return execKubeconfig({ name: "test", execConfig }, SERVER, new AbortController().signal);
  };
  const printing = (status) =>
    `echo "$KUBERNETES_EXEC_INFO" >> ${folder.path("runs")}; echo '${JSON.stringify({ status })}'`;
  const runs = () =>
    readFileSync(folder.path("runs"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  it("runs the program once for many calls, and tells it of the cluster only if asked to", async () => {
    const config = running(printing({ token: "t" }));
    await Promise.all([headersOf(config), headersOf(config)]);
    assert.deepEqual(await headersOf(config), { Authorization: "Bearer t" });
    assert.deepEqual(runs(), [{ apiVersion, kind: "ExecCredential", spec: { interactive: false } }]);
  });

  it("runs it again once its credential has expired", async () => {
    const config = running(printing({ token: "t", expirationTimestamp: "2020-01-01T00:00:00Z" }));
    await headersOf(config);
    await headersOf(config);
    assert.equal(runs().length, 2);
  });

  it("says how the program failed, and nothing that it printed", async () => {
    await assert.rejects(headersOf(running("echo hunter2 >&2; exit 3")), {
      message: 'the program of the access provider "test" failed (3)',
    });
    await assert.rejects(headersOf(running("echo hunter2")), {
      message: /"test" printed no ExecCredential with a token or a certificate$/,
    });
  });

  it("takes the file's first provider that a profile names, and the newer field in a tie", () => {
    const providers = ["a", "b", "c"].map((name) => ({ name, execConfig: { apiVersion, command: "true" } }));
    const at = (name, port) => ({ name, cluster: { server: `https://127.0.0.1:${port}` } });
    const status = { accessProviders: [at("c", 1), at("b", 2)], credentialProviders: [at("b", 3)] };
    const directory = new Directory(providers);
    directory.profiles.replace([
      projectProfileAccess({ metadata: { namespace: "eu", name: "prod" }, status }),
    ]);
    const access = directory.accessTo("eu/prod", [{ kind: "ClusterProfile" }]);
    assert.equal(access.open(new AbortController().signal).getCurrentCluster().server, "https://127.0.0.1:2");
  });

  it("names what is wrong with the provider file", async () => {
    const file = folder.write("providers.json", { providers: [{ name: "a", execConfig: { apiVersion } }] });
    await assert.rejects(readProviders(file), {
      message: /providers\.json: providers\[0\]\.execConfig\.command: /,
    });
    await assert.rejects(readProviders(folder.path("none")), { message: /none: cannot be read \(ENOENT/ });
  });
});
