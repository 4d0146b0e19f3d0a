import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { readLines } from "../../src/files/backup-file.js";
import { anAsk, aPolicy, aQuota } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { listening } from "../support/listening.js";
import { stoppedAfterEach } from "../support/plug-ins.js";
import { needs } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { quorate, serve } from "../support/service.js";

describe("quorate backup, restore and bypass", function () {
  this.timeout(90_000);
  const folder = scratchFolder();
  const keep = stoppedAfterEach();
  const on = ({ addresses }, ...words) => quorate([...words, "--server", addresses.grpc, "--timeout", "14s"]);

  describe("on a real Redis", () => {
    needs("redis-server");

    it("bring back a limit and a reservation after the ledger is lost", async () => {
      const redis = keep(await startRedis());
      mkdirSync(folder.path("cluster"));
      const flags = ["--manifests", folder.path("cluster"), "--redis", redis.url, "--redis-recovery", "1ms"];
      const quotaOf = async ({ quota }) => (await quota.getQuota({ cluster: "local", name: "all" })).quota;
      const limitOf = async (service) => (await quotaOf(service)).enforced.spec.limits.resources.nodes;
      const file = folder.path("backup.jsonl");

      folder.write("cluster/all.json", aQuota("all", { nodes: 10 }));
      const first = keep(await serve(flags));
      await first.validator.registerValidator({
        validator: aPolicy("plain", { allowedResources: ["nodes"] }),
      });
      await first.capacity.reserve({ cluster: "local", id: "held", asks: [anAsk(2)] });
      folder.write("cluster/all.json", aQuota("all", { nodes: 99, cpu: 999 }));
      await eventually(async () => assert.equal((await quotaOf(first)).latest.number, 2n));
      const saved = await on(first, "backup", file);
      assert.equal(saved.stdout, `Saved 1 validator, 1 quota and 1 reservation to ${file}.\n`);
      assert.equal(statSync(file).mode & 0o777, 0o600);
      const refusal = await on(first, "restore", file);
      assert.equal(refusal.code, 2);
      assert.match(refusal.stderr, /the ledger is in use: it is the one .* give --force/);

      await first.stop();
      await redis.call("FLUSHALL");
      const second = keep(await serve(flags));
      assert.equal(await limitOf(second), "99");
      const { stdout } = await on(second, "restore", file);
      assert.match(stdout, /^Restored 1 validator, 1 quota and 1 reservation, saved \w+ ago\.\n$/);
      assert.equal(await limitOf(second), "10");
      assert.equal((await quotaOf(second)).usage.reserved.nodes, "2");
      await eventually(() => assert.match(second.process.output(), /"msg":"restored from a backup"/));
    });
  });

  it("replace no file unasked, leave none behind on a failure, and name a damaged one", async () => {
    const service = keep(await listening(await aCluster()));
    const kept = folder.write("kept.jsonl", '{"quorateBackup":1}\n');
    const outcomes = await Promise.all([
      on(service, "backup", kept),
      on(service, "backup", folder.path("no-folder/new.jsonl")),
      on(service, "restore", kept),
    ]);
    [/exists; name a new file/, /cannot be written/, /kept\.jsonl: the backup is cut off/].forEach(
      (message, at) => {
        assert.match(outcomes[at].stderr, message);
        assert.equal(outcomes[at].code, 2);
      },
    );
    assert.deepEqual(readdirSync(folder.path()), ["kept.jsonl"]);
    assert.equal(readFileSync(kept, "utf8"), '{"quorateBackup":1}\n');
  });

  it("read the same lines however the file was saved", async () => {
    const text = readFileSync(new URL("../fixtures/backup/1.jsonl", import.meta.url), "utf8");
    const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const utf16 = () => Buffer.from(windows, "utf16le");
    for (const bytes of [Buffer.from(windows), utf16(), utf16().swap16(), Buffer.from(text.trimEnd())])
      assert.deepEqual(
        await readLines("file", [bytes.subarray(0, 101), bytes.subarray(101)]),
        text.trimEnd().split("\n"),
      );
  });

  it("start and end a bypass, which `why` shows", async () => {
    const service = keep(await listening(await aCluster()));
    const started = await on(service, "bypass", "--for", "30m", "--reason", "INC-1", "-A");
    assert.match(
      started.stdout,
      /^Enforcement is bypassed in the whole fleet until 2026-01-01T00:30:00Z\.\n/,
    );
    const [why, narrow] = await Promise.all([on(service, "why"), on(service, "bypass", "--end")]);
    assert.match(
      why.stdout,
      /bypassed in every cluster for another 30m[^]*quorate bypass --end --cluster '\*'/,
    );
    assert.match(narrow.stdout, /^The bypass of the whole fleet still covers it/);
    assert.equal(narrow.code, 1);
    assert.equal(
      (await on(service, "bypass", "--end", "-A")).stdout,
      "Ended the bypass of the whole fleet.\n",
    );
  });
});
