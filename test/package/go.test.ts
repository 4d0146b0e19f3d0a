import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromBinary, toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { CHECKOUT, run } from "./install.js";

const MODULE = join(CHECKOUT, "clients/go");

describe("the Go stubs", () => {
  /** The descriptor that protoc-gen-go 1.28 embeds. */
  function descriptorIn(source) {
    const [, bytes] = /_rawDesc = \[\]byte\{([^}]*)\}/.exec(source);
    return fromBinary(FileDescriptorProtoSchema, Uint8Array.from(bytes.match(/0x\w\w/g), Number));
  }

  it("match proto/; if not, run `npm run generate:go`", async () => {
    const flags = [
      "--path",
      "proto/quorate",
      "--exclude-imports",
      "--exclude-source-info",
      "-o",
      "-#format=json",
    ];
    const buf = join(CHECKOUT, "node_modules/.bin/buf");
    const { file } = JSON.parse(await run(CHECKOUT, buf, ["build", "--as-file-descriptor-set", ...flags]));
    const stubs = join(MODULE, "gen/quorate/v1");
    const generated = readdirSync(stubs)
      .filter((name) => !name.endsWith("_grpc.pb.go"))
      .map((name) =>
        toJson(FileDescriptorProtoSchema, descriptorIn(readFileSync(join(stubs, name), "utf8"))),
      );

    // Generation adds options of the file, such as its Go package.
    const byName = (files) => Object.fromEntries(files.map(({ options, ...each }) => [each.name, each]));
    assert.ok(file.length > 0);
    assert.deepEqual(byName(generated), byName(file));
  });
});
