import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { promisify } from "node:util";
import { runExample } from "../support/examples.js";
import { needs, program } from "../support/programs.js";
import { quorate, serve } from "../support/service.js";

const README = readFileSync(new URL("../../README.md", import.meta.url), "utf8");

describe("the README's example and commands", () => {
  it("shows what the example prints", async () => {
    const [, shown] = /```sh\nnpm run example\n```\n\n```text\n([^`]+)```/.exec(README);
    assert.equal(await runExample("example"), shown);
  }).timeout(60_000);

  it("shows what its commands print", async () => {
    const commands = /```console\n([^`]+)```/.exec(README)[1].split("$ npx quorate ").slice(1);
    assert.equal(commands.length, 4);
    const service = await serve();
    const server = service.addresses.grpc;
    const comparable = (text) =>
      text
        .replace(` --server ${server}`, "")
        .replace(/\d+s ago/, "")
        .trim();
    try {
      for (const [command, ...shown] of commands.map((each) => each.split("\n"))) {
        const { stdout } = await quorate([...command.split(" "), "--server", server]);
        assert.equal(comparable(stdout), comparable(shown.join("\n")));
      }
    } finally {
      await service.stop();
    }
  });
});

describe("the README", () => {
  needs("grpcurl");
  let service;
  beforeEach(async () => (service = await serve()));
  afterEach(() => service.stop());

  /** Runs a command as printed, but on this service's ports. */
  async function run(command) {
    const { grpc, http } = service.addresses;
    const script = command.replaceAll("127.0.0.1:7420", grpc).replaceAll("127.0.0.1:7421", http);
    const env = { ...process.env, PATH: dirname(await program("grpcurl")) + delimiter + process.env.PATH };
    return (await promisify(execFile)("sh", ["-c", script], { env })).stdout;
  }

  it("has first calls that give what it shows, with curl and with grpcurl", async () => {
    const calls = [...README.matchAll(/```sh\n((?:curl|grpcurl) [^`]+)```\n\n```text\n([^`]+)```/g)];
    assert.equal(calls.length, 2);
    for (const [, command, shown] of calls) {
      const output = await run(command);
      for (const part of shown.split("..."))
        assert.ok(output.includes(part.trim()), `${part} is not in ${output}`);
    }
  });

  it("is right that grpcurl needs no .proto files, also for health and for an error's details", async () => {
    assert.match(await run("grpcurl -plaintext 127.0.0.1:7420 grpc.health.v1.Health/Check"), /"SERVING"/);
    const call = run(
      `grpcurl -plaintext -d '{"cluster": "a/b"}' 127.0.0.1:7420 quorate.v1.InventoryService/GetCluster`,
    );
    await assert.rejects(call, /"reason": "CLUSTER_NOT_FOUND"/);
  });
});
