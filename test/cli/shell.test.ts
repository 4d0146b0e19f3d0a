import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { VERSION } from "../../src/runtime/package.js";
import { freePorts } from "../support/ports.js";
import { needsRelease } from "../support/released.js";
import { cleanEnvironment, QUORATE, quorate, serve } from "../support/service.js";
import { aStage } from "../support/stage.js";

describe("quorate version", () => {
  const stage = aStage();

  it("gives both ends' versions", async () => {
    const { run } = await stage.service();
    assert.deepEqual(JSON.parse((await run("version -o json")).stdout), {
      clientVersion: VERSION,
      serverVersion: VERSION,
    });
  });

  it("gives its own before it fails for lack of a service", async () => {
    const server = ["--server", `127.0.0.1:${await freePorts(1)}`];
    const [alone, asking] = await Promise.all(
      [["--client"], []].map((more) => quorate(["version", ...server, ...more])),
    );
    assert.deepEqual([alone.code, asking.code], [0, 2]);
    for (const { stdout } of [alone, asking]) assert.equal(stdout, `Client Version: ${VERSION}\n`);
  });

  describe("of the release", () => {
    const release = needsRelease();

    it("is known by the call that it lacks", async () => {
      const service = await serve([], { main: release.main });
      const { stdout } = await quorate(["version", "--server", service.addresses.grpc, "--timeout", "10s"]);
      await service.stop();
      assert.match(stdout, /Server Version: 0\.1\.0 \(the first release\)/);
    });
  });
});

describe("completion, in bash", () => {
  const CASES = {
    ve: "version",
    "--context get ge": "get",
    "--context = hub get fl": "fleetquotas",
    "get quotas -o ": "table json yaml",
    "get quotas --all": "--all-namespaces",
    "cluster de": "delete",
    "completion z": "zsh",
    "validate -f ": "",
    "get quotas ": "",
  };

  it("offers commands, kinds, flags and their choices, and leaves files to the shell", async () => {
    const script = `
      quorate() { "$NODE" "$MAIN" "$@"; }
      source <(quorate completion bash)
      handler=$(complete -p quorate | sed 's/.*-F //; s/ .*//')
      for line in "$@"; do
        IFS=, read -ra COMP_WORDS <<< "quorate,\${line// /,},"
        COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
        $handler
        echo "\${COMPREPLY[*]}"
      done`;
    const env = cleanEnvironment({ NODE: process.execPath, MAIN: QUORATE });
    const { stdout } = await promisify(execFile)("bash", ["-c", script, "bash", ...Object.keys(CASES)], {
      env,
    });
    assert.deepEqual(stdout.split("\n").slice(0, -1), Object.values(CASES));
  });
});
