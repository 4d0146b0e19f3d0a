// A real kube-apiserver with its etcd, on loopback. Nothing here reads a default kubeconfig.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { crdOf, pluralOf } from "./crds.js";
import { freePorts } from "./ports.js";
import { startProcess } from "./processes.js";
import { program } from "./programs.js";

/** Pass these to `needs`. */
export const KUBE_PROGRAMS = ["etcd", "kube-apiserver", "kubectl"];
/** The user of `limitedKubeconfig`, who may do nothing until a test binds a role to it. */
export const LIMITED_USER = "limited";

/** `crds` are the kinds to install, and `flags` and `env` go to kube-apiserver. Takes some seconds. */
export async function startKube({ crds = ["CapacityQuota", "NodeClaim"], flags = [], env = {} } = {}) {
  const kube = new Kube(await freePorts(3), env);
  try {
    await kube.start(flags);
    await Promise.all(crds.map((kind) => kube.installCrd(crdOf(kind))));
  } catch (error) {
    await kube.stop();
    throw error;
  }
  return kube;
}

class Kube {
  #folder = mkdtempSync(join(tmpdir(), "quorate-kube-"));
  #tokens = { admin: randomUUID(), [LIMITED_USER]: randomUUID() };
  /** It drops an idle connection long before the server would, which could be just as a call goes out on it. */
  #agent = new Agent({ keepAlive: true, maxSockets: 16, timeout: 30_000 });
  #etcdUrl;
  #etcdPeerUrl;
  #etcd;
  #apiServer;
  #controllers;
  #env;

  constructor([port, etcdPort, etcdPeerPort], env) {
    this.#env = { ...process.env, ...env };
    this.url = `https://127.0.0.1:${port}`;
    this.#etcdUrl = `http://127.0.0.1:${etcdPort}`;
    this.#etcdPeerUrl = `http://127.0.0.1:${etcdPeerPort}`;
    this.caFile = join(this.#folder, "apiserver.crt");
    /** The path of an administrator's kubeconfig. */
    this.kubeconfig = this.writeKubeconfig();
    this.limitedKubeconfig = this.writeKubeconfig({ user: { token: this.tokenOf(LIMITED_USER) } });
  }

  get pids() {
    return [this.#apiServer.child.pid, this.#etcd.child.pid];
  }

  tokenOf(user) {
    return this.#tokens[user];
  }

  /** Writes a kubeconfig with another `cluster` or `user` entry than the administrator's, and gives its path. */
  writeKubeconfig({
    cluster = { server: this.url, "certificate-authority": this.caFile },
    user = { token: this.tokenOf("admin") },
  } = {}) {
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    };
    return this.#write(`kubeconfig-${randomUUID()}.json`, JSON.stringify(config));
  }

  /** Runs kubectl as the administrator and gives its output. `stdin` is text, or an object to send as JSON. */
  async kubectl(args, stdin = "") {
    const own = [`--kubeconfig=${this.kubeconfig}`, `--cache-dir=${join(this.#folder, "cache")}`];
    const env = { ...process.env, KUBECONFIG: this.kubeconfig };
    const running = promisify(execFile)(await program("kubectl"), [...own, ...args], { env });
    running.child.stdin.end(typeof stdin === "string" ? stdin : JSON.stringify(stdin));
    return (await running).stdout;
  }

  /** Calls the API as the administrator, much faster than kubectl. A PATCH is a merge patch. */
  async call(method, path, body = undefined) {
    const headers = {
      authorization: `Bearer ${this.tokenOf("admin")}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    const ca = readFileSync(this.caFile);
    const sent = request(this.url + path, { method, headers, ca, agent: this.#agent });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    assert.ok(response.statusCode < 300, `${method} ${path}: ${response.statusCode} ${answer}`);
    return response.headers["content-type"] === "application/json" ? JSON.parse(answer) : answer;
  }

  /** Gives the changes to a collection after a resource version, until `signal` aborts or the server ends them. */
  async *watch(path, resourceVersion, signal) {
    const sent = request(`${this.url}${path}?watch=1&resourceVersion=${resourceVersion}`, {
      headers: { authorization: `Bearer ${this.tokenOf("admin")}` },
      ca: readFileSync(this.caFile),
      agent: false,
      signal,
    });
    const [response] = await once(sent.on("error", () => undefined).end(), "response");
    assert.equal(response.statusCode, 200, `watch ${path}`);
    let rest = "";
    for await (const chunk of response.setEncoding("utf8")) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop();
      for (const line of lines) yield JSON.parse(line);
    }
  }

  /** Creates objects, many at a time, and gives them as stored. */
  create(...objects) {
    return Promise.all(objects.map((object) => this.call("POST", collectionOf(object), object)));
  }

  /** Creates or replaces objects in order, each with its status. */
  async apply(...objects) {
    for (const object of objects) {
      const old = await this.get(object);
      const metadata = { ...object.metadata, resourceVersion: old?.metadata.resourceVersion };
      await (old ? this.call("PUT", pathOf(object), { ...object, metadata }) : this.create(object));
      if (object.status) await this.call("PATCH", `${pathOf(object)}/status`, { status: object.status });
    }
  }

  /** The stored object of this kind and name, if there is one. */
  get(object) {
    return this.call("GET", pathOf(object)).catch((error) => assert.match(error.message, /: 404 /));
  }

  delete(...objects) {
    return Promise.all(objects.map((object) => this.call("DELETE", pathOf(object))));
  }

  /** Sets the rules of a ClusterRole that is bound to this user. */
  allow(user, name, rules) {
    const [apiGroup, metadata] = ["rbac.authorization.k8s.io", { name }];
    const role = { apiVersion: `${apiGroup}/v1`, kind: "ClusterRole", metadata };
    const binding = {
      roleRef: { apiGroup, kind: role.kind, name },
      subjects: [{ apiGroup, kind: "User", name: user }],
    };
    return this.apply({ ...role, rules }, { ...role, kind: "ClusterRoleBinding", ...binding });
  }

  /** Sends the API server a signal, such as SIGSTOP. */
  signal(name) {
    this.#apiServer.child.kill(name);
  }

  /** Resolves once the kind is served. */
  async installCrd(crd) {
    await this.create(crd);
    const { group, names, versions } = crd.spec;
    const path = `/apis/${group}/${versions.find(({ served }) => served).name}/${names.plural}`;
    await this.#apiServer.until(() => this.call("GET", path));
  }

  /** Makes etcd forget its history. With `--watch-cache=false`, older versions then get 410 at once. */
  async compact() {
    const { header } = await this.#callEtcd("range", { key: btoa("/") });
    await this.#callEtcd("compaction", { revision: header.revision, physical: true });
  }

  async start(flags) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    this.#write("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
    this.#write(
      "tokens.csv",
      `${this.tokenOf("admin")},admin,1,system:masters\n${this.tokenOf(LIMITED_USER)},${LIMITED_USER},2\n`,
    );
    await this.#startEtcd();
    await this.#startApiServer(flags);
  }

  /** Runs the controller without which no namespace finishes being deleted. Pass "kube-controller-manager" to `needs`. */
  async startNamespaceController() {
    this.#controllers = startProcess(await program("kube-controller-manager"), [
      `--kubeconfig=${this.kubeconfig}`,
      "--controllers=namespace-controller",
      "--leader-elect=false",
      "--secure-port=0",
    ]);
  }

  /** Kills the API server and starts it again, with `flags`, on the same port and data. */
  async restart(flags = []) {
    await this.#apiServer.stop();
    await this.#startApiServer(flags);
  }

  async stop() {
    this.#agent.destroy();
    await Promise.all([this.#controllers?.stop(), this.#apiServer?.stop(), this.#etcd?.stop()]);
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #startEtcd() {
    this.#etcd = startProcess(await program("etcd"), [
      `--data-dir=${join(this.#folder, "etcd")}`,
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${this.#etcdPeerUrl}`,
      `--initial-advertise-peer-urls=${this.#etcdPeerUrl}`,
      `--initial-cluster=default=${this.#etcdPeerUrl}`,
      "--unsafe-no-fsync",
    ]);
    await this.#etcd.until(() => this.#callEtcd("range", { key: btoa("/") }));
  }

  async #startApiServer(flags) {
    const args = [
      `--etcd-servers=${this.#etcdUrl}`,
      `--secure-port=${new URL(this.url).port}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--cert-dir=.",
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=127.0.100.0/24",
      "--service-account-issuer=https://localhost",
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      ...flags,
    ];
    this.#apiServer = startProcess(await program("kube-apiserver"), args, {
      cwd: this.#folder,
      env: this.#env,
    });
    await this.#apiServer.until(() => this.call("GET", "/readyz"));
  }

  async #callEtcd(method, body) {
    const response = await fetch(`${this.#etcdUrl}/v3/kv/${method}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    assert.ok(response.ok, `etcd ${method}: ${response.status}`);
    return response.json();
  }

  #write(name, content) {
    const path = join(this.#folder, name);
    writeFileSync(path, content);
    return path;
  }
}

function collectionOf({ apiVersion, kind, metadata }) {
  const root = apiVersion.includes("/") ? "apis" : "api";
  const namespace = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  return `/${root}/${apiVersion}${namespace}/${pluralOf(kind)}`;
}

export function pathOf(object) {
  return `${collectionOf(object)}/${object.metadata.name}`;
}
