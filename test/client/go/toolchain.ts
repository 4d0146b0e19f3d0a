import { cpSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, run } from "../../package/install.js";
import { program } from "../../support/programs.js";

export const MODULE = join(CHECKOUT, "clients/go");

/**
 * With a cold cache Go compiles gRPC and half of its standard library, and it does so again for each set of flags.
 * So every command has these, which skip the work that a test has no use for.
 */
const QUICKLY = {
  GOFLAGS: "-buildvcs=false -tags=grpcnotrace '-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w'",
  CGO_ENABLED: "0",
  GOGC: "800",
  // Other test files run meanwhile, and have a use for the other cores.
  GOMAXPROCS: "1",
  GOWORK: "off",
};

export async function go(folder, args, env = {}) {
  return run(folder, await program("go"), args, { ...QUICKLY, ...env });
}

/** Makes `folder` a module with one of the programs here, which uses the client as its page says. */
export async function aModule(folder, name) {
  cpSync(join(CHECKOUT, "test/client/go", name), folder, { recursive: true });
  const client = "quorate.invalid/client";
  await go(folder, ["mod", "init", `example.com/${name}`]);
  await go(folder, ["mod", "edit", "-require", `${client}@v0.0.0`, "-replace", `${client}=${MODULE}`]);
}
