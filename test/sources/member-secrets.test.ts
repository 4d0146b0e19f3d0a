// Credentials are only worked out here. No call is made to any server that these Secrets name.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { projectKubeconfig, projectProfileAccess } from "../../src/kube/access.js";
import { projectArgoCluster, projectArgoConnection } from "../../src/kube/argocd.js";
import { Directory } from "../../src/sources/members/directory.js";
import { matches, matchesUrl } from "../../src/sources/members/patterns.js";
import { readProviders } from "../../src/sources/members/providers.js";
import { aProfile } from "../support/fleet-objects.js";
import { scratchFolder } from "../support/folder.js";
import { blocksOf } from "../support/manual.js";
import { aKubeconfig, anArgoSecret } from "../support/members.js";

const EKS = "https://0A1B.gr7.eu-west-1.eks.amazonaws.com";
const ROLE = "arn:aws:iam::111122223333:role/prod";
const SERVER = "https://127.0.0.1:1";
const HUB = { the: "hub's kubeconfig" };
const apiVersion = "client.authentication.k8s.io/v1beta1";

function accessOf(objects, providers = [], kinds = ["ClusterProfile"], namespaces = undefined) {
  const directory = new Directory(providers, HUB, namespaces);
  const ofKind = (kind) => objects.filter((each) => each.kind === kind);
  directory.profiles.replace(ofKind("ClusterProfile").map(projectProfileAccess));
  directory.argoClusters.replace(ofKind("Secret").map(projectArgoConnection));
  for (const cache of directory.kubeconfigs.values()) cache.replace(ofKind("Secret").map(projectKubeconfig));
  return directory.accessTo(
    "eu/prod",
    kinds.map((kind) => ({ kind })),
  );
}

const annotated = (secret) =>
  aProfile("eu/prod", { annotations: { "quorate.dev/kubeconfig-secret": secret } });
const secretOf = (name, text) => ({
  kind: "Secret",
  metadata: { namespace: "eu", name },
  data: { value: btoa(text) },
});
const byArgo = (server, config) => (providers) =>
  accessOf([anArgoSecret("eu/prod", server, config)], providers, ["ArgoCluster"]).open();
const byKubeconfig = (cluster, user) => (providers) =>
  accessOf([annotated("s"), secretOf("s", aKubeconfig(cluster, user))], providers).open();

async function optionsOf(config) {
  const options = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

describe("a ClusterProfile's annotation", () => {
  const admin = secretOf("prod-kubeconfig", aKubeconfig({ server: SERVER }, { token: "admin" }));
  for (const [what, secret, message, namespaces] of [
    ["is missing", "gone", /^the Secret "eu\/gone" is not there$/],
    ["has no kubeconfig", "other", /"eu\/other" has no kubeconfig under the key "value" or "kubeconfig"$/],
    ["is in another namespace", "us/prod", /must be the bare name of a Secret in its own namespace$/],
    ["may not be read", "other", /--secret-namespaces leaves out its namespace$/, ["us"]],
  ]) {
    it(`says so when its Secret ${what}, and does not fall back to Cluster API's`, () => {
      const objects = [annotated(secret), admin, secretOf("other", "hunter2")];
      const access = accessOf(objects, [], ["Cluster", "ClusterProfile"], namespaces);
      assert.equal(access.reason, "NoCredentials");
      assert.match(access.message, message);
    });
  }
});

describe("an Argo CD cluster Secret", () => {
  it("lists a member under its own name, with its labels and none of its data", () => {
    const labels = { tier: "gold", "argocd.argoproj.io/kubernetes-version": "v1.34.1" };
    const listing = projectArgoCluster(anArgoSecret("argocd/prod", EKS, { bearerToken: "t" }, labels));
    assert.deepEqual(
      [listing.name, listing.version, Object.fromEntries(listing.labels)],
      ["prod", "v1.34.1", labels],
    );
    assert.doesNotMatch(JSON.stringify(listing), /eks/);
  });

  it("gives its certificates, server name and proxy, with keys in any case", async () => {
    const tlsClientConfig = {
      CAData: btoa("ca"),
      certData: btoa("cert"),
      keyData: btoa("key"),
      serverName: "api",
      insecure: false,
    };
    const config = byArgo(`${SERVER}/\n`, { tlsClientConfig, proxyURL: "socks5://127.0.0.1:2" })();
    const { ca, cert, key, servername, rejectUnauthorized } = await optionsOf(config);
    assert.deepEqual(
      [`${ca} ${cert} ${key}`, servername, rejectUnauthorized],
      ["ca cert key", "api", undefined],
    );
    const { server, proxyUrl } = config.getCurrentCluster();
    assert.deepEqual([server, proxyUrl], [SERVER, "socks5h://127.0.0.1:2"]);
  });

  it("leads to the hub when it is the in-cluster one, whatever else it says", () => {
    const config = { proxyUrl: "http://127.0.0.1:2", tlsClientConfig: { insecure: true } };
    assert.equal(byArgo("https://kubernetes.default.svc/", config)(), HUB);
  });

  it("is refused, and not quoted, when its config is not JSON", () =>
    assert.throws(byArgo(SERVER, '{"bearerToken": hunter2}'), {
      message: "its config is not a JSON object",
    }));
});

describe("a program that a Secret names", () => {
  const folder = scratchFolder();
  /** Its token is its arguments. */
  function aProgram() {
    const script = `#!/bin/sh\nenv > ${folder.path("env")}; echo "{\\"status\\":{\\"token\\":\\"$*\\"}}"`;
    writeFileSync(folder.path("program"), script, { mode: 0o755 });
    return folder.path("program");
  }
  function recipes() {
    const text = blocksOf("docs/fleet.md", "yaml").find((block) => block.startsWith("providers:"));
    return readProviders(
      folder.write("providers.yaml", text.replaceAll("/plugins/argocd-k8s-auth", aProgram())),
    );
  }
  const providersOf = (...providers) => readProviders(folder.write("providers.json", { providers }));
  const argsOf = async (config) => (await optionsOf(config)).headers.Authorization.replace("Bearer ", "");
  const aws = (more, rest) => byArgo(EKS, { awsAuthConfig: { clusterName: "prod", ...more }, ...rest });
  const argo = (args, env) => ({ execProviderConfig: { command: "argocd-k8s-auth", args, env } });

  for (const [what, open, args] of [
    [
      "awsAuthConfig",
      aws({ roleArn: ROLE, profile: "/etc/aws" }, { bearerToken: "unused" }),
      `aws --cluster-name prod --role-arn ${ROLE}`,
    ],
    ["awsAuthConfig without a role", aws(), "aws --cluster-name prod"],
    [
      "the AWS CLI's kubeconfig",
      byKubeconfig(
        { server: EKS },
        {
          exec: {
            command: "/usr/bin/aws",
            args: "--region eu-west-1 eks get-token --cluster-name prod --output json".split(" "),
          },
        },
      ),
      "aws --cluster-name prod",
    ],
    ["Argo CD's Secret for GKE", byArgo("https://gke-1.europe-west1.gke.goog", argo(["gcp"])), "gcp"],
    [
      "Argo CD's Secret for AKS",
      byArgo("https://prod-1.hcp.westeurope.azmk8s.io:443", argo(["azure"])),
      "azure",
    ],
  ]) {
    it(`is replaced by the manual's recipe for ${what}`, async () => {
      assert.equal(await argsOf(open(await recipes())), args);
    });
  }

  const exec = { command: "aws", args: ["eks", "get-token"] };
  for (const [what, open, message] of [
    ["another program", byArgo(EKS, { execProviderConfig: { command: "hunter2" } }), /no provider/],
    ["another subcommand", byArgo(EKS, argo(["hunter2"])), /no provider/],
    [
      "another account's role",
      aws({ roleARN: "arn:aws:iam::hunter2:role/a" }),
      /"--role-arn" does not match/,
    ],
    ["a file for a value", aws({ clusterName: "file://hunter2" }), /"--cluster-name" does not match/],
    ["a flag for a value", aws({ clusterName: "--hunter2" }), /"--cluster-name" does not match/],
    ["another server", byArgo("https://hunter2.example", argo(["aws"])), /server is not among the servers/],
    ["a proxy", aws({}, { proxyUrl: "http://hunter2.example" }), /proxy is not among the proxies/],
    ["another TLS name", aws({}, { tlsClientConfig: { serverName: "hunter2" } }), /TLS server name is not/],
    [
      "a TLS name that is no host",
      aws({}, { tlsClientConfig: { serverName: "hunter2 x" } }),
      /TLS server name is not/,
    ],
    ["impersonation", byKubeconfig({ server: EKS }, { exec, as: "hunter2" }), /impersonate nobody/],
  ]) {
    it(`is refused with ${what}, which is not quoted`, async () => {
      const providers = await recipes();
      assert.throws(
        () => open(providers),
        (error) => {
          assert.equal(error.name, "RefusedCredentials");
          assert.match(error.message, message);
          return !error.message.includes("hunter2");
        },
      );
      assert.ok(!existsSync(folder.path("env")));
    });
  }

  it("passes on only the variables and the config that are listed, to the first provider that allows it", async () => {
    const provider = (name, region) => ({
      name,
      execConfig: { apiVersion, command: aProgram(), args: [name], provideClusterInfo: true },
      servers: [SERVER],
      proxies: ["http://127.0.0.1:2"],
      fromSecret: { commands: ["login"], env: { REGION: region }, config: { clusterName: "*" } },
    });
    const execProviderConfig = {
      command: "login",
      env: { REGION: "us-1", UNLISTED: "hunter2" },
      config: { clusterName: "prod", file: "hunter2" },
    };
    const open = byArgo(SERVER, { execProviderConfig, proxyUrl: "http://127.0.0.1:2" });
    assert.equal(await argsOf(open(await providersOf(provider("eu", "eu-*"), provider("us", "us-*")))), "us");
    const env = readFileSync(folder.path("env"), "utf8");
    assert.match(env, /^REGION=us-1$/m);
    assert.match(env, /"config":\{"clusterName":"prod"\}/);
    assert.doesNotMatch(env, /hunter2/);
  });

  it("holds a ClusterProfile's status to the provider's servers too", async () => {
    const profile = aProfile("eu/prod", { accessProviders: [{ name: "gke", cluster: { server: SERVER } }] });
    const access = accessOf([profile], await recipes());
    assert.throws(() => access.open(), /its server is not among the servers of the access provider "gke"/);
  });

  for (const [what, more, message] of [
    ["no servers", { fromSecret: { commands: ["a"] } }, /providers\[0\]\.servers: with fromSecret/],
    ["a star at the end of a host", { servers: ["https://10.0.*"] }, /servers\[0\]: must be a URL/],
    ["a server with no scheme", { servers: ["127.0.0.1"] }, /servers\[0\]: must be a URL/],
    ["a misspelt key", { servers: [], fromSecret: { commands: ["a"], arg: {} } }, /fromSecret: .*"arg"/],
    [
      "a flag with no dash",
      { servers: [], fromSecret: { commands: ["a"], args: { a: "*" } } },
      /must be a flag/,
    ],
  ]) {
    it(`cannot be given to a provider with ${what}`, () =>
      assert.rejects(providersOf({ name: "a", execConfig: { apiVersion, command: "a" }, ...more }), message));
  }
});

describe("a provider's pattern", () => {
  it("takes only the hosts of its domain", () => {
    const isTaken = (url) => matchesUrl("https://*.fleet.example", url);
    assert.ok(["https://a.b.fleet.example", "https://A.fleet.example:443/"].every(isTaken));
    const others = [
      "https://a.fleet.example.other.example",
      "https://other.example/a.fleet.example",
      "https://other.example\\a.fleet.example",
      "https://a.fleet.example@other.example",
      "https://afleet.example",
      "https://a.fleet.example:8443",
      "http://a.fleet.example",
    ];
    assert.deepEqual(others.filter(isTaken), []);
  });

  it("finds any way to fill its stars", () => {
    assert.ok(matches("*-a-*-b", "x-a-a-y-b-b"));
    assert.ok(!matches("*-".repeat(20), `${"a-".repeat(250)}/`));
  });
});
