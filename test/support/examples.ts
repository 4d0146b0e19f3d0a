import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { cleanEnvironment } from "./service.js";

/** What an example's npm script prints, from its first word on. */
export async function runExample(script) {
  const options = { cwd: new URL("../..", import.meta.url), env: cleanEnvironment(), timeout: 50_000 };
  // The tests run on a build already, which must not be made again under them.
  const { stdout } = await promisify(execFile)(
    "npm",
    ["run", "--silent", "--ignore-scripts", script],
    options,
  );
  return stdout.trimStart();
}
