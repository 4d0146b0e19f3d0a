// What managed services do differently, on real servers.
import assert from "node:assert/strict";
import { nextCursor } from "../../../src/ledger/cursor.js";
import { eventually } from "../../support/eventually.js";
import { startShard } from "../../support/redis.js";
import { commitAfter } from "../store-contract.js";
import { aRig, RECORDS, TIMEOUT } from "./rig.js";

const NO_INFO = {
  "an ACL": ["--user", "default", "on", "nopass", "~*", "&*", "+@all", "-info"],
  "a renamed command": ["--rename-command", "INFO", ""],
};

describe("a managed Redis", function () {
  this.timeout(90_000);
  const rig = aRig();

  for (const [way, args] of Object.entries(NO_INFO)) {
    it(`may forbid INFO by ${way}: a restart is still noticed, and a new connection is not taken for one`, async () => {
      const redis = await rig.redis({ args });
      await assert.rejects(redis.call("EVAL", "return redis.call('INFO')", 0));
      const first = await rig.ledger(redis);
      const { state } = await first.putPatiently("a");
      await redis.call("CLIENT", "KILL", "TYPE", "normal");
      await redis.call("CLIENT", "KILL", "TYPE", "pubsub");
      const second = await rig.ledger(redis);
      await second.putPatiently("b");
      assert.equal((await first.putPatiently("c")).state.cursor.epoch, state.cursor.epoch);

      // Nothing is lost, so no replica's position gives the restart away.
      await redis.call("SAVE");
      await redis.kill();
      await redis.start();
      assert.ok((await second.putPatiently("d")).state.cursor.epoch > state.cursor.epoch);
      assert.deepEqual(second.names(), ["a", "b", "c", "d"]);
    });
  }

  // Each command leaves the server as a failover behind a proxy would: another one, on the same connections.
  for (const [how, args, failOver] of [
    ["with INFO", ["--enable-debug-command", "yes"], ["DEBUG", "CHANGE-REPL-ID"]],
    ["without INFO", NO_INFO["an ACL"], ["SCRIPT", "FLUSH"]],
  ]) {
    it(`may fail over and keep its connections, ${how}: no append is confirmed before a recovery`, async () => {
      const redis = await rig.redis({ args });
      await (await rig.store(redis)).close();
      const store = await rig.store(redis, { recoveryMs: 600_000 });
      const { head } = await store.snapshot();
      assert.equal(await store.append(head, []), true);

      await redis.call(...failOver);
      for (const key of ["first", "second"])
        await assert.rejects(store.append(head, [commitAfter(head, key, "1")]), /restarted or failed over/);
    });
  }

  it("takes back a lost commit whose number an unconfirmed append has taken", async () => {
    const redis = await rig.redis();
    const store = await rig.store(redis);
    const { head } = await store.snapshot();
    const unconfirmed = commitAfter(head, "unconfirmed", "1");
    await store.append(head, [unconfirmed, commitAfter(unconfirmed.cursor, "unconfirmed", "2")]);
    const records = [{ kind: "thing", key: "lost", value: "1" }];
    const ownCopy = { head: nextCursor(head), time: 7, records };
    let asked = 0;
    store.follow(
      () => undefined,
      new AbortController().signal,
      () => (asked++, ownCopy),
    );
    await eventually(() => assert.ok(asked > 0));

    await redis.call("HDEL", RECORDS, "#server");
    await eventually(async () => assert.deepEqual([...(await store.snapshot()).records], records));
  });

  it("may be a cluster of one shard, which is reached through any node and fails over", async () => {
    const shard = rig.keep(await startShard());
    const [old, promoted] = shard.servers;
    const byReplica = await rig.ledger(promoted, { minReplicas: 1 });
    const byEither = await rig.ledger(shard, { minReplicas: 1 });
    await byReplica.putPatiently("a");
    await eventually(() => assert.deepEqual(byEither.names(), ["a"]));

    await promoted.call("CLUSTER", "FAILOVER", "TAKEOVER");
    await eventually(async () => assert.equal((await old.call("ROLE"))[0], "slave"), TIMEOUT);
    await byReplica.putPatiently("b");
    await byEither.putPatiently("c");

    // One shard has no other primaries to vote, so a managed service promotes the replica like this.
    await promoted.kill();
    await old.call("CLUSTER", "FAILOVER", "TAKEOVER");
    await promoted.start();
    await byEither.putPatiently("d");
    assert.deepEqual((await rig.ledger(shard)).names(), ["a", "b", "c", "d"]);
  });
});
