import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseRedisUrl, redirected } from "../../../src/ledger/redis/address.js";
import { requireSuitable } from "../../../src/ledger/redis/server.js";
import { freePorts } from "../../support/ports.js";
import { needs, program } from "../../support/programs.js";
import { aRig, held, logged, RECORDS, reserve, reservePatiently } from "./rig.js";

const PASSWORD = "p@ss/s3cret";
const IN_URL = encodeURIComponent(PASSWORD);

describe("a Redis URL", () => {
  const CASES = {
    "redis://r": ["r", { host: "r", port: 6379, db: 0 }],
    "redis://me:a%40b@[::1]:7000/2": ["[::1]:7000", { host: "::1", username: "me", password: "a@b", db: 2 }],
    "redis://:a@b/c@r": ["r", { host: "r", password: "a@b/c" }],
    "rediss://r.example": ["r.example", { tls: { servername: "r.example" } }],
    "rediss+sentinel://:a@s,t:1/main/3?sentinel_password=b": [
      "s,t:1/main",
      {
        sentinels: [
          { host: "s", port: 26379 },
          { host: "t", port: 1 },
        ],
        name: "main",
        db: 3,
        password: "a",
        sentinelPassword: "b",
        enableTLSForSentinelMode: true,
      },
    ],
  };
  for (const [url, [name, options]] of Object.entries(CASES)) {
    it(`may be ${url}`, () => {
      const address = parseRedisUrl(url);
      assert.deepEqual([address.name, address.options], [name, { ...address.options, ...options }]);
    });
  }

  it("may name several nodes of a Redis Cluster, which lead to others", () => {
    const { seeds } = parseRedisUrl("rediss+cluster://a.example,b.example:7000");
    const tls = { servername: "b.example" };
    assert.deepEqual(seeds[1], { host: "b.example", port: 7000, tls });
    assert.deepEqual(
      ["c.example:1", "::1:2", ":3"].map((node) => redirected(seeds[1], `MOVED 42 ${node}`)),
      [
        { host: "c.example", port: 1, tls: { servername: "c.example" } },
        { host: "::1", port: 2, tls },
        { host: "b.example", port: 3, tls },
      ],
    );
  });

  const WRONG = {
    "http://:s3cret@r": /not a Redis URL/,
    "redis://s3cret@r": /needs a colon/,
    "redis://me:s3cret": /host or its port/,
    "redis://:s3cret%@r": /%25/,
    "redis://r,s3cret": /only Sentinel takes several hosts/,
    "redis://r/s3cret": /database must be a number/,
    "redis://r?password=s3cret": /only parameters/,
    "redis+sentinel://:s3cret@s": /primary's name/,
  };
  for (const [url, complaint] of Object.entries(WRONG)) {
    it(`may not be ${url}, and is not quoted`, () => {
      assert.throws(() => parseRedisUrl(url), complaint);
      assert.throws(
        () => parseRedisUrl(url),
        ({ message }) => !message.includes("s3cret"),
      );
    });
  }
});

describe("a server that cannot hold the ledger", () => {
  it("is refused with the remedy", () => {
    assert.throws(() => requireSuitable("redis_version:6.2.14\r\n"), /6\.2\.14; use 7 or later/);
    assert.throws(() => requireSuitable("redis_mode:sentinel\r\n"), /write redis\+sentinel:/);
  });
});

describe("connecting to Redis", function () {
  this.timeout(60_000);
  const rig = aRig();

  async function failsToStart(url, message) {
    const { process } = rig.launch({ url });
    assert.equal((await process.exited).code, 2);
    assert.match(process.output(), message);
    assert.doesNotMatch(process.output(), /s3cret/);
  }

  it("works as a user with just the permissions that the manual lists, and logs no password", async () => {
    const redis = await rig.redis({ password: "of-the-default-user" });
    const manual = readFileSync(new URL("../../../docs/redis.md", import.meta.url), "utf8");
    const rules = /^ACL SETUSER quorate ([^`]+)/m.exec(manual)[1].replace("PASSWORD", PASSWORD);
    await redis.call("ACL", "SETUSER", "quorate", ...rules.trim().split(/\s+/));

    const url = `redis://quorate:${IN_URL}@127.0.0.1:${redis.port}/1`;
    const replicas = await rig.replicas(2, { url }, { args: ["--history-size", "1Ki"], recovery: "1s" });
    await Promise.all(["a", "b", "c", "d"].map((id, at) => reserve(replicas[at % 2], id)));
    await redis.call("FLUSHALL");
    await reservePatiently(replicas[0], "e");
    assert.deepEqual(await held(replicas[0]), ["a", "b", "c", "d", "e"]);
    assert.deepEqual(await redis.call("ACL", "LOG"), []);

    await redis.call("ACL", "SETUSER", "quorate", "resetpass", ">changed");
    await redis.call("CLIENT", "KILL", "USER", "quorate");
    await assert.rejects(
      reserve(replicas[0], "f"),
      ({ message }) => /WRONGPASS/.test(message) && !/s3cret/.test(message),
    );
    await logged(replicas[0], /WRONGPASS/);
    for (const { process } of replicas) assert.doesNotMatch(process.output(), /s3cret/);
  });

  it("does not start with a wrong password, too few permissions or a wrong URL, and quotes none", async () => {
    const { port, call } = await rig.redis({ password: "another" });
    await call("ACL", "SETUSER", "reader", "on", `>${PASSWORD}`, "~*", "+@read", "+@connection", "+info");
    await Promise.all([
      failsToStart(`redis://:${IN_URL}@127.0.0.1:${port}`, /WRONGPASS.*check the user and password/),
      failsToStart(`redis://reader:${IN_URL}@127.0.0.1:${port}`, /NOPERM.*docs\/redis\.md/),
      failsToStart(`redis://${IN_URL}@127.0.0.1:${port}`, /a password needs a colon/),
    ]);
  });

  it("hides a password that Redis quotes back", async () => {
    const redis = await rig.redis({
      args: ["--rename-command", "HELLO", "", "--rename-command", "AUTH", ""],
    });
    await logged(
      rig.launch({ url: `redis://:${IN_URL}@127.0.0.1:${redis.port}` }),
      /unknown command.*\*\*\*/,
    );
  });

  it("warns of a Redis that may evict or forget the ledger", async () => {
    const careless = await rig.redis({ args: ["--maxmemory-policy", "allkeys-lru"] });
    const careful = await rig.redis({ appendOnly: true });
    const [warned, content] = await Promise.all([rig.replica(careless), rig.replica(careful)]);
    assert.match(warned.process.output(), /allkeys-lru; set it to noeviction[^]*no append-only file/);
    assert.doesNotMatch(content.process.output(), /evict|append-only/);
  });

  it("refuses a ledger in a newer format, and leaves it alone", async () => {
    const redis = await rig.redis();
    await redis.call("HSET", RECORDS, "#format", "3");
    await failsToStart(
      redis.url,
      /is in format 3, and this release reads format 2; run the release that wrote it/,
    );
    assert.deepEqual([await redis.call("DBSIZE"), await redis.call("HLEN", RECORDS)], [1, 1]);
  });

  describe("over TLS", () => {
    needs("openssl");

    it("trusts only a certificate that it can verify", async () => {
      const [cert, key] = ["cert.pem", "key.pem"].map(rig.folder.path);
      const subject = ["-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1"];
      const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert];
      execFileSync(await program("openssl"), [...request, ...subject], { stdio: "ignore" });
      const [port] = await freePorts(1);
      const tls = { port, "cert-file": cert, "key-file": key, "auth-clients": "no" };
      const args = Object.entries(tls).flatMap(([name, value]) => [`--tls-${name}`, String(value)]);
      await rig.redis({ password: PASSWORD, args });

      const url = `rediss://:${IN_URL}@127.0.0.1:${port}`;
      const wary = rig.launch({ url });
      const trusting = await rig.replica({ url }, { env: { NODE_EXTRA_CA_CERTS: cert } });
      assert.equal((await reserve(trusting, "a")).granted, true);
      await logged(wary, /waiting to start: .*self.signed certificate/);
    });
  });
});
