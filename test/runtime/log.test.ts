import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const TEXT = "evil\u009b2J\u202e\u001b[0m\r\nend";

describe("the log", function () {
  this.timeout(30_000);

  it("spells out control and bidirectional characters, as JSON and as text", async () => {
    const program = `
      import { createLog } from "${new URL("../../src/runtime/log.ts", import.meta.url)}";
      const text = ${JSON.stringify(TEXT)};
      for (const format of ["json", "text"]) createLog("info", format).info({ [text]: text }, text);`;
    const words = ["--import", "tsx", "--input-type=module", "-e", program];
    const [json, text, ...rest] = (await promisify(execFile)(process.execPath, words)).stderr.split("\n");
    assert.deepEqual(rest, [""]);
    assert.doesNotMatch(json + text, /[\p{Cc}\p{Bidi_Control}]/u);
    assert.deepEqual([JSON.parse(json).msg, JSON.parse(json)[TEXT]], [TEXT, TEXT]);
    assert.equal(text.match(/evil\\u009b2J\\u202e/g).length, 3, text);
  });
});
