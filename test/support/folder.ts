import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Call it in a `describe`. Each test gets a folder of its own. */
export function scratchFolder() {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "quorate-"))));
  afterEach(() => rmSync(folder, { recursive: true, force: true }));
  return {
    path: (name = "") => join(folder, name),
    /** Gives the file's path. What is not text is written as JSON. */
    write(name, content) {
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
      return join(folder, name);
    },
  };
}
