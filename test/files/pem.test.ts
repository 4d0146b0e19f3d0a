import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { readAuthority } from "../../src/files/pem.js";
import { scratchFolder } from "../support/folder.js";

describe("readAuthority", () => {
  const folder = scratchFolder();
  const [pem] = rootCertificates;

  for (const [name, bytes] of Object.entries({
    "as PowerShell's > writes it": Buffer.from(`\ufeff${pem.replaceAll("\n", "\r\n")}`, "utf16le"),
    "with only carriage returns": pem.replaceAll("\n", "\r"),
  })) {
    it(`reads a certificate ${name}`, () => {
      writeFileSync(folder.path("ca.pem"), bytes);
      assert.equal(readAuthority(folder.path("ca.pem")), pem);
    });
  }
});
