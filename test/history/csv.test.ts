import assert from "node:assert/strict";
import { create } from "@bufbuild/protobuf";
import { showbackAsCsv } from "../../clients/typescript/csv.js";
import { ShowbackSchema } from "../../src/gen/quorate/v1/history_pb.js";

describe("a report as CSV", () => {
  it("keeps a formula, a comma and a quote as text", () => {
    const rows = ["=1+1", "@SUM(A1)", "-2", 'a,"b"'].map((name) =>
      create(ShowbackSchema, { name, nodeHours: 1.5 }),
    );
    assert.deepEqual(showbackAsCsv("team", rows).split("\n"), [
      "team,node_hours,unpriced_node_hours,recorded_seconds",
      `"'=1+1",1.5,0,0`,
      `"'@SUM(A1)",1.5,0,0`,
      `"'-2",1.5,0,0`,
      '"a,""b""",1.5,0,0',
    ]);
  });
});
