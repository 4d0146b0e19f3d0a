import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { anAssignment, asking, POLICY } from "../support/assignments.js";
import { aNamespace, aProfile } from "../support/fleet-objects.js";
import { startProcess } from "../support/processes.js";
import { cleanEnvironment, QUORATE, quorate, serve } from "../support/service.js";

describe("assignments from manifests, on the command line", () => {
  let folder, service;
  const argsOf = (command) => [...command.split(" "), "--server", service.addresses.grpc];

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    const items = [
      aNamespace("eu", { labels: { [POLICY]: "retain" } }),
      aNamespace("team", { labels: asking("eu/prod", "us/prod") }),
      aProfile("eu/prod"),
      aProfile("us/prod"),
      anAssignment("team", "eu/prod", { status: { phase: "Ready", memberNamespace: { name: "team-1" } } }),
    ];
    writeFileSync(join(folder, "hub.json"), JSON.stringify({ kind: "List", items }));
    service = await serve(["--manifests", folder]);
  });

  after(async () => {
    await service?.stop();
    rmSync(folder, { recursive: true });
  });

  it("lists them, and offers only clusters where they are ready", async () => {
    const [table, offers] = await Promise.all(
      ["get assignments", "eligible --assigned-namespace team"].map((command) => quorate(argsOf(command))),
    );
    assert.match(table.stdout, /^team +eu\/prod +team-1 +Ready +<none>$/m);
    assert.match(table.stdout, /^team +us\/prod +<none> +Pending +InventoryNotFound: /m);
    assert.match(offers.stdout, /^NAME .*\neu\/prod .*\n$/);
  });

  it("watches them", async () => {
    const watch = startProcess(process.execPath, [QUORATE, ...argsOf("watch assignments -n eu")], {
      env: cleanEnvironment(),
    });
    await watch
      .until(
        () => assert.match(watch.output(), /ADDED +assignment +team in eu\/prod: ready, as team-1/),
        15_000,
      )
      .finally(() => watch.stop());
  });

  it("refuses --assign-namespaces without members to write to", async () => {
    const listen = ["--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
    const { code, stderr } = await quorate([
      "serve",
      ...listen,
      "--manifests",
      folder,
      "--assign-namespaces",
    ]);
    assert.equal(code, 2);
    assert.match(stderr, /needs members to write to/);
  });
});
