// The commands of the README, the getting-started page and the guide to fleet quotas, run as they are printed.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";
import { eventually } from "../support/eventually.js";
import { runExample } from "../support/examples.js";
import { scratchFolder } from "../support/folder.js";
import { assertShows, blocksOf, stepsOf } from "../support/manual.js";
import { startProcess } from "../support/processes.js";
import { needs, program } from "../support/programs.js";
import { cleanEnvironment, QUORATE } from "../support/service.js";

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const read = (path) => readFileSync(inCheckout(path), "utf8");

describe("the manual's commands", function () {
  this.timeout(120_000);
  needs("curl", "grpcurl");
  const folder = scratchFolder();
  let service, addresses;

  // A stand-in for the checkout, so that nothing is written to the real one or built again under other tests.
  beforeEach(() => {
    cpSync(inCheckout("examples"), folder.path("examples"), { recursive: true });
    symlinkSync(inCheckout("dist"), folder.path("dist"));
    symlinkSync(QUORATE, folder.path("quorate"));
    addresses = { grpc: "", http: "" };
  });
  afterEach(() => service?.stop());

  async function start(command) {
    const script = command.replace(
      /^npm start( --(?= ))?/,
      `exec ${JSON.parse(read("package.json")).scripts.start}`,
    );
    const env = cleanEnvironment({ QUORATE_GRPC_LISTEN: "127.0.0.1:0", QUORATE_HTTP_LISTEN: "127.0.0.1:0" });
    service = startProcess("sh", ["-c", script], { cwd: folder.path(), env });
    const greeting = /^Quorate is serving.*: gRPC on (?<grpc>\S+), JSON on http:\/\/(?<http>\S+)\.$/m;
    addresses = await service.until(() => greeting.exec(service.output()).groups);
  }

  /** Gives all that a command prints. It calls this service's ports, and its `npx` only runs the program. */
  async function run(command) {
    const { grpc, http } = addresses;
    const script = command.replaceAll("127.0.0.1:7420", grpc).replaceAll("127.0.0.1:7421", http);
    const tools = [await program("curl"), await program("grpcurl")].map((path) => dirname(path));
    const PATH = [folder.path(), process.env.PATH, ...tools].join(delimiter);
    const options = {
      cwd: folder.path(),
      env: cleanEnvironment({ PATH, QUORATE_SERVER: grpc }),
      timeout: 30_000,
    };
    const output = await new Promise((resolve) => {
      execFile("sh", ["-c", `npx() { "$@"; }\n${script}`], options, (_, stdout, stderr) =>
        resolve(stdout + stderr),
      );
    });
    return output.replaceAll(` --server ${grpc}`, "");
  }

  async function follow(steps) {
    for (const { command, shown } of steps) {
      const check = async () => assertShows(await run(command), shown);
      if (command.startsWith("npm start")) await start(command);
      // The service takes a moment to notice an edited file.
      else if (command.startsWith("npx quorate get")) await eventually(check);
      else await check();
    }
  }

  it("give what the README shows", async () => {
    // This is `npm test`, and the example has a test of its own.
    const steps = stepsOf("README.md").filter(({ command }) => !/^npm (test|run example)\b/.test(command));
    assert.equal(steps.length, 11);
    await follow(steps);
  });

  it("give what the getting-started page shows", async () => {
    const steps = stepsOf("docs/getting-started.md");
    assert.equal(steps.length, 15);
    await follow(steps);
  });

  it("give what the guide to fleet quotas shows, for the quota that it prints", async () => {
    const [quota, validators] = blocksOf("docs/fleet-quotas.md", "yaml");
    assert.deepEqual(load(quota), load(read("examples/fleet/fleet-quotas.yaml")));
    const steps = stepsOf("docs/fleet-quotas.md");
    assert.equal(steps.length, 2);
    await start("npm start");
    await follow(steps);

    const check = `quorate validate -f - --validators ${folder.write("validators.yaml", validators)}`;
    assert.match(await run(`${check} < examples/fleet/fleet-quotas.yaml`), /is valid/);
    assert.match(
      await run(`grep -v 'inventories: .eu, us' examples/fleet/fleet-quotas.yaml | ${check}`),
      /must name its inventories/,
    );
  });

  it("include an example that prints what the README shows", async () => {
    assert.ok(blocksOf("README.md", "sh").includes("npm run example\n"));
    assert.equal(await runExample("example"), blocksOf("README.md", "text")[0]);
  });

  it("begin with a greeting that has no JSON, and whose commands work", async () => {
    await start("npm start");
    await service.until(() => assert.match(service.output(), /curl.*\n/));
    assert.doesNotMatch(service.output(), /\{"/);
    assert.match(
      await (await fetch(/console is at (\S+)/.exec(service.output())[1])).text(),
      /<title>Quorate/,
    );
    const [quotas, reserve, why, , curl] = service.output().match(/^ {2}\S.*/gm);
    assert.match(await run(quotas), /^c5-large .* Valid/m);
    assert.match(await run(reserve), /^Reserved 6 of 8 nodes/);
    assert.match(await run(why), /"c5-large" is full/);
    assert.match(await run(curl), /\{"quotas":.*"name":"c5-large"/);
  });

  it("need no .proto files for grpcurl, also for health and for an error's details", async () => {
    await start("npm start");
    assert.match(await run("grpcurl -plaintext 127.0.0.1:7420 grpc.health.v1.Health/Check"), /"SERVING"/);
    const call = `grpcurl -plaintext -d '{"cluster": "a/b"}' 127.0.0.1:7420 quorate.v1.InventoryService/GetCluster`;
    assert.match(await run(call), /"reason": "CLUSTER_NOT_FOUND"/);
  });
});
