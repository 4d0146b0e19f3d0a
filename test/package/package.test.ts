// INSTALL=tarball or INSTALL=git runs these on a real `npm install` of the last commit, which takes minutes.
import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { assertShows, stepsOf } from "../support/manual.js";
import { needs, program } from "../support/programs.js";
import { serve } from "../support/service.js";
import { CHECKOUT, INSTALLERS, run } from "./install.js";

const HOW = process.env.INSTALL ?? "linked";

const PROGRAM = `
import { Quorate, QuorateError, Validity } from "quorate/client";

export async function grow(address: string): Promise<string> {
  const quorate = new Quorate({ address, autoscaler: "installed" });
  try {
    const { generation } = await quorate.validateQuota({ name: "c5-large" });
    const node = { labels: { "node.kubernetes.io/instance-type": "c5.large" } };
    const { allowances } = await quorate.reserve({ asks: [{ node, count: 8, minCount: 1 }] });
    // @ts-expect-error The types are real ones: a count is no string.
    const count: string = allowances[0].count;
    return Validity[generation!.validity] + " " + count;
  } catch (error) {
    return error instanceof QuorateError ? error.message : String(error);
  } finally {
    quorate.close();
  }
}`;

function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

describe(`the package, in another project (${HOW})`, function () {
  this.timeout(120_000);
  let folder, project, installed;
  const node = (args, env) => run(project, process.execPath, args, env);

  before(async function () {
    this.timeout(10 * 60_000);
    folder = mkdtempSync(join(tmpdir(), "quorate-package-"));
    project = join(folder, "project");
    installed = join(project, "node_modules/quorate");
    for (const name of ["project", "scratch"]) mkdirSync(join(folder, name));
    writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
    writeFileSync(join(project, "grow.ts"), PROGRAM);
    await INSTALLERS[HOW](project, join(folder, "scratch"));
  });
  after(() => rmSync(folder, { recursive: true, force: true }));

  function compile(...flags) {
    const tsc = join(CHECKOUT, "node_modules/typescript/bin/tsc");
    return node([tsc, "--strict", "--target", "es2022", "--lib", "es2022", ...flags, "grow.ts"]);
  }

  it("has the program, the client's types, the schema, the manual and the examples, and nothing else", () => {
    const wanted = [
      /^(package\.json|README\.md|CONTRIBUTING\.md|LICENSE)$/,
      /^docs\//,
      /^dist\/(src|clients)\/.*\.(js|js\.map|lua)$/,
      /^dist\/(clients|src\/gen\/quorate)\/.*\.d\.ts$/,
      /^dist\/ui\//,
      /^proto\/.*\.proto$/,
      /^examples\/.*\.(js|yaml)$/,
    ];
    const files = filesIn(installed).filter((file) => !file.startsWith("node_modules/"));
    const needless = files.filter((file) => !wanted.some((pattern) => pattern.test(file)));
    assert.deepEqual(needless, []);

    const scripts = filesIn(join(CHECKOUT, "src")).filter((file) => file.endsWith(".lua"));
    assert.ok(scripts.length > 0);
    for (const script of scripts) assert.ok(files.includes(`dist/src/${script}`), `${script} is missing`);
  });

  it("has every file that its README links to", () => {
    const readme = readFileSync(join(installed, "README.md"), "utf8");
    const targets = Array.from(readme.matchAll(/\]\((?!\w+:)([^)#]+)/g), ([, path]) => path);
    assert.ok(targets.includes("docs/client.md"));
    assert.deepEqual(
      targets.filter((path) => !existsSync(join(installed, path))),
      [],
    );
  });

  it("serves the example fleet to its command line, and to a client compiled for Node.js", async () => {
    const quorate = join(project, "node_modules/.bin/quorate");
    assert.equal(await compile("--module", "nodenext"), "");
    const service = await serve([], { main: quorate });
    try {
      const { grpc } = service.addresses;
      const program = `import { grow } from "./grow.js"; console.log(await grow("${grpc}"));`;
      assert.equal(await node(["--input-type=module", "-e", program]), "VALID 6\n");
      assert.match(await run(project, quorate, ["get", "reservations", "--server", grpc]), /installed/);
      assert.match(await (await fetch(`http://${service.addresses.http}/`)).text(), /<title>Quorate/);
    } finally {
      await service.stop();
    }
  });

  it("names lines of the source in a stack trace", async () => {
    const probe = join(folder, "probe.mjs");
    writeFileSync(
      probe,
      `import { Server } from "node:net";
      Server.prototype.listen = () => (console.log(new Error().stack), process.exit());`,
    );
    const stack = await node(["--import", probe, join(installed, "dist/src/cli/main.js"), "serve"]);
    const [, file, line] = /quorate\/(src\/[\w/-]+\.ts):(\d+)/.exec(stack) ?? assert.fail(stack);
    assert.match(readFileSync(join(CHECKOUT, file), "utf8").split("\n")[line - 1], /\.listen\(/);
  });

  it("has types for a bundler too", async () => {
    const quickly = HOW === "linked" ? ["--skipLibCheck"] : [];
    const flags = ["--module", "esnext", "--moduleResolution", "bundler", "--noEmit"];
    assert.equal(await compile(...flags, ...quickly), "");
  });

  it("runs its example of two autoscalers", async () => {
    assert.match(await node([join(installed, "examples/two-autoscalers.js")]), /12 nodes are running/);
  });

  it("loads none of the server with the client", async () => {
    // A coverage report names every script that was loaded.
    const coverage = join(folder, "coverage");
    await node(["--input-type=module", "-e", 'import "quorate/client"'], { NODE_V8_COVERAGE: coverage });
    const { result } = JSON.parse(readFileSync(join(coverage, readdirSync(coverage)[0]), "utf8"));
    const loaded = result.flatMap(({ url }) => /.*\/node_modules\/(.*)/.exec(url)?.[1] ?? []);
    const { dependencies } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));

    assert.ok(loaded.includes("quorate/dist/clients/typescript/index.js"));
    const ofServer = loaded.filter((file) => /^quorate\/dist\/src\/(?!gen\/)/.test(file));
    assert.deepEqual(ofServer, []);
    const used = Object.keys(dependencies).filter((name) =>
      loaded.some((file) => file.startsWith(`${name}/`)),
    );
    assert.deepEqual(used, ["@bufbuild/protobuf", "@grpc/grpc-js"]);
  });

  // A linked install has the very files with which test/cli/readme.test.ts takes the tour.
  if (HOW !== "linked") {
    describe("with npx", () => {
      needs("curl", "grpcurl");
      let service;
      after(() => service?.stop());

      it("runs the README's tour", async () => {
        service = await serve([], { main: join(project, "node_modules/.bin/quorate") });
        const { grpc, http } = service.addresses;
        const tools = [await program("curl"), await program("grpcurl")].map((path) => dirname(path));
        // npx must find the installed program, and never fetch another.
        const env = {
          PATH: [process.env.PATH, ...tools].join(delimiter),
          QUORATE_SERVER: grpc,
          npm_config_offline: "true",
        };
        const steps = stepsOf("README.md").filter(({ command }) => !command.startsWith("npm "));
        assert.ok(steps.length >= 10);
        for (const { command, shown } of steps) {
          const script = command.replaceAll("127.0.0.1:7420", grpc).replaceAll("127.0.0.1:7421", http);
          const output = await run(project, "sh", ["-c", `exec 2>&1\n${script}true`], env);
          assertShows(output.replaceAll(` --server ${grpc}`, ""), shown);
        }
      });
    });
  }
});
