import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http2";
import { pathToFileURL } from "node:url";
import { aQuota } from "../support/builders.js";
import { scratchFolder } from "../support/folder.js";
import { freePorts } from "../support/ports.js";
import { quorate } from "../support/service.js";
import { aStage } from "../support/stage.js";

const REMEDY = 'Start the service with "quorate serve", or give its gRPC address with --server.';

describe("a client command", () => {
  const folder = scratchFolder();
  const stage = aStage();
  const nowhere = async (count) => (await freePorts(count)).map((port) => `127.0.0.1:${port}`);

  it("fails by itself with no server, and names the address and the remedy", async () => {
    const [address] = await nowhere(1);
    const commands = [["get", "quotas"], ["watch"], ["watch", "--cluster", ""]];
    for (const result of await Promise.all(
      commands.map((words) => quorate(words, { env: { QUORATE_SERVER: address } })),
    )) {
      const stderr = `error: no answer from ${address} (connection refused). ${REMEDY}\n`;
      assert.deepEqual(result, { code: 2, stdout: "", stderr });
    }
  });

  it("names each of several addresses, with what went wrong there", async () => {
    const paused = await stage.proxy((await stage.service()).address);
    paused.pause();
    const [gone] = await nowhere(1);
    const { code, stderr } = await quorate(["why", "--server", `${gone},${paused.address}`]);
    const causes = `no answer from ${gone} (connection refused); no answer from ${paused.address} (timed out)`;
    assert.deepEqual([code, stderr], [2, `error: ${causes}. ${REMEDY}\n`]);
  });

  it("finds the one replica that works, and suggests commands for them all", async () => {
    const { cluster, address } = await stage.service([aQuota("q", { nodes: 0 })]);
    await cluster.register({ cluster: "local", name: "gone", kind: { case: "reporting", value: {} } });
    const paused = await stage.proxy(address);
    paused.pause();
    const servers = [paused.address, ...(await nowhere(1)), address].join();
    const { code, stdout } = await quorate(["why", "--server", servers]);
    assert.equal(code, 1);
    assert.ok(stdout.endsWith(`quorate validator delete gone --server ${servers}\n`), stdout);
  });

  it("says when something else listens at the address", async () => {
    const other = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
    await once(other, "listening");
    const { code, stderr } = await quorate(["why", "--server", `127.0.0.1:${other.address().port}`]);
    other.close();
    assert.equal(code, 2);
    assert.match(stderr, /That is not Quorate's gRPC port/);
  });

  it("refuses what is not a list of HOST:PORT", async () => {
    const wrong = ["http://127.0.0.1:1", "127.0.0.1:1,", ":1"];
    for (const { code, stderr } of await Promise.all(
      wrong.map((text) => quorate(["why", "--server", text])),
    )) {
      assert.equal(code, 2);
      assert.match(stderr, /Use HOST:PORT/);
    }
  });

  it("loads neither the server nor the Kubernetes client", async () => {
    const log = folder.write("loaded", "");
    const hooks = folder.write(
      "hooks.mjs",
      `import { appendFileSync } from "node:fs";
       export const load = (url, context, next) => (appendFileSync(${JSON.stringify(log)}, url + "\\n"), next(url, context));`,
    );
    const register = folder.write(
      "register.mjs",
      `import { register } from "node:module"; register("${pathToFileURL(hooks)}");`,
    );
    const options = {
      env: { NODE_OPTIONS: `--import=${pathToFileURL(register)}` },
      input: JSON.stringify(aQuota("q", { cpu: 1 })),
    };
    const validators = folder.write("validators.json", [{ name: "cas", reporting: {} }]);

    // Between them, these reach every import that a client command makes.
    const { run } = await stage.service();
    const results = await Promise.all([
      run("validate -f -", options),
      run(["validator", "apply", "-f", validators], options),
    ]);
    assert.deepEqual(
      results.map(({ code }) => code),
      [0, 0],
    );
    // The source map of each file of the bundle names what went into it.
    const sourcesOf = (url) =>
      JSON.parse(readFileSync(new URL(`${url}.map`), "utf8")).sources.map((path) => new URL(path, url).href);
    const loaded = readFileSync(log, "utf8")
      .split("\n")
      .flatMap((url) => (url.includes("/dist/src/cli/") ? sourcesOf(url) : url));
    assert.ok(loaded.some((url) => url.endsWith("/src/cli/session.ts")));
    assert.ok(loaded.some((url) => url.includes("/@grpc/grpc-js/")));
    const server =
      /\/src\/(ledger|rpc\/transports|rpc\/services)\/|connect-node|ioredis|@kubernetes\/client-node/;
    assert.deepEqual(
      loaded.filter((url) => server.test(url)),
      [],
    );
  });
});
