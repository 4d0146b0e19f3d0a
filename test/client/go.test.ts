import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Quorate, Validity } from "../../clients/typescript/index.js";
import { CHECKOUT, run } from "../package/install.js";
import { aCertificate } from "../support/certificates.js";
import { blocksOf } from "../support/manual.js";
import { startProcess } from "../support/processes.js";
import { needs } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { serve } from "../support/service.js";
import { tcpProxy } from "../support/tcp-proxy.js";
import { aModule, go, MODULE } from "./go/toolchain.js";

describe("the Go client", function () {
  this.timeout(10 * 60_000);
  needs("go", "openssl", "redis-server");
  const running = [];
  const kept = (part) => (running.push(part), part);
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), "quorate-go-"))));
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())));
  after(() => folder && rmSync(folder, { recursive: true, force: true }));

  it("passes go vet", () => go(MODULE, ["vet", "./..."]));

  it("has an example that prints what its page shows, and passes its own tests", async () => {
    await go(MODULE, ["build", "-o", folder, "./example"]);
    const { grpc } = kept(await serve()).addresses;
    const example = (...flags) => run(folder, join(folder, "example"), ["-server", grpc, ...flags]);
    assert.equal(await example(), blocksOf("clients/go/README.md", "text")[0]);
    assert.match(await example("-id", "more"), /add no nodes\n {2}c5-large had room for 0 nodes/);

    const { certFile, keyFile } = await aCertificate(folder);
    const secure = kept(await serve(["--tls-cert", certFile, "--tls-key", keyFile], { ready: false }));
    await secure.process.until(() => assert.match(secure.process.output(), /"msg":"ready"/));
    const env = { TEST_SERVER: grpc, TEST_TLS_SERVER: secure.addresses.grpc, TEST_CA: certFile };
    const flags = ["-count=1", "-vet=off", "-parallel=8", "-timeout=3m"];
    assert.match(await go(MODULE, ["test", ...flags, "./quorate"], env), /^ok\s+\S+\s+[\d.]+s\n$/);
  });

  it("lets a program in another module reserve, renew, judge and watch through a replica's death", async () => {
    const [module, manifests] = [join(folder, "autoscaler"), join(folder, "fleet")];
    await aModule(module, "autoscaler");
    // `go mod tidy` would also download all that gRPC's own tests need.
    cpSync(join(MODULE, "go.sum"), join(module, "go.sum"));
    await go(module, ["build", "-mod=mod"]);
    assert.doesNotMatch(readFileSync(join(module, "go.mod"), "utf8"), /k8s\.io/);

    cpSync(join(CHECKOUT, "examples/fleet"), manifests, { recursive: true });
    const flags = [
      "--manifests",
      manifests,
      "--redis",
      kept(await startRedis()).url,
      "--redis-recovery",
      "1ms",
    ];
    const [doomed, survivor] = [kept(await serve(flags)), kept(await serve(flags))];
    const observer = new Quorate({ address: survivor.addresses.grpc, timeoutMs: 60_000 });
    kept({ stop: () => observer.close() });

    // The program can reach only the first replica, which also holds the lease, until that is killed.
    const door = kept(await tcpProxy(survivor.addresses.grpc));
    door.refuse();
    const program = kept(startProcess(join(module, "autoscaler"), [doomed.addresses.grpc, door.address]));
    const updates = () => program.output().match(/^update .*(?=\n)/gm) ?? [];
    const latest = async () => (await observer.getQuota({ name: "c5-large" })).quota.latest;
    const verdict = async () => (await latest()).verdicts.find(({ validator }) => validator === "outside");
    const expiry = async () =>
      timestampMs((await observer.getReservation({ id: "launch" })).reservation.expireTime);
    await program.until(async () => {
      assert.match(program.output(), /^launching 2$/m);
      assert.ok(updates().length > 0);
      assert.equal((await verdict()).validity, Validity.VALID);
    });

    await doomed.stop("SIGKILL");
    const quotas = join(manifests, "quotas.yaml");
    writeFileSync(quotas, readFileSync(quotas, "utf8").replace("nodes: 10", "nodes: 999"));
    // This commit comes after every renewal by the dead replica, and while the program is cut off.
    await observer.renewReservation({ id: "launch", ttl: "1s" });
    const expiryBefore = await expiry();
    door.cut();

    await program.until(async () => assert.equal((await verdict()).message, "my node groups stop at 50"));
    await program.until(async () => assert.ok((await expiry()) > expiryBefore));
    const { cursor: end } = await observer.reserve({
      asks: [{ node: { capacity: { cpu: "1" } }, count: 1 }],
    });
    await program.until(() => assert.ok(updates().some((line) => line.includes(` ${end} `))));
    assert.deepEqual(await program.stop("SIGINT"), { code: 0, signal: null }, program.output());

    const [first, ...seen] = updates();
    const [, cursor, , reset] = first.split(" ");
    const committed = [];
    for await (const update of observer.watch({ cursor })) {
      if (update.changes.length > 0) committed.push(`update ${update.cursor} ${update.changes.length} false`);
      if (update.cursor === end) break;
    }
    assert.equal(reset, "true");
    assert.deepEqual(seen.slice(0, committed.length), committed);
  });
});
