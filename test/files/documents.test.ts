import assert from "node:assert/strict";
import fc from "fast-check";
import { LIMITS } from "../../src/model/limits.js";
import { readDocuments } from "../../src/files/documents.js";

const read = (content) => readDocuments(Buffer.from(content), "a.yaml");
const valuesOf = (content) => read(content).map((document) => document.value);

describe("readDocuments", () => {
  it("reads every scalar but null as the text that was written", () => {
    assert.deepEqual(
      valuesOf("[1.10, no, 1e3, 9007199254740993, 010, 2025-01-02, !!int 7, 'null', null, ~]"),
      [["1.10", "no", "1e3", "9007199254740993", "010", "2025-01-02", "7", "null", null, null]],
    );
  });

  it("keeps the digits of JSON numbers", () => {
    assert.deepEqual(valuesOf('{"a": 9007199254740993, "b": 1.10, "c": true, "d": null}'), [
      { a: "9007199254740993", b: "1.10", c: "true", d: null },
    ]);
  });

  it("agrees with JSON.parse on any JSON object, however it is indented", () => {
    const asText = (_key, value) => (["number", "boolean"].includes(typeof value) ? String(value) : value);
    const objects = fc.dictionary(fc.string({ unit: "binary" }), fc.jsonValue({ stringUnit: "binary" }));
    const property = fc.property(objects, fc.constantFrom("", "  ", "\t"), (object, indent) => {
      const json = JSON.stringify(object, null, indent);
      assert.deepEqual(valuesOf(json), [JSON.parse(json, asText)]);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it("leaves out empty documents, and gives the line of each other one", () => {
    const documents = read("---\n# nothing\n---\na: 1\n---\n---\n\nb: 2\n...\n");
    assert.deepEqual(
      documents.map(({ value, line }) => [line, value]),
      [
        [4, { a: "1" }],
        [8, { b: "2" }],
      ],
    );
    assert.deepEqual(read(""), []);
  });

  it("gives the line of a map within a document", () => {
    const [{ value, lineOf }] = read("- a: 1\n  b: 2\n\n- a: 3\n");
    assert.deepEqual(value.map(lineOf), [1, 4]);
  });

  it("reads JSON objects that follow one another", () => {
    const documents = read('{\n  "a": {}\n}\n{"b": "}{"}\n');
    assert.deepEqual(
      documents.map(({ value, line }) => [line, value]),
      [
        [1, { a: {} }],
        [4, { b: "}{" }],
      ],
    );
  });

  it("merges under a map's own keys, the first map first", () => {
    const [[, , merged]] = valuesOf("- &x {a: x, b: x}\n- &y {b: y, c: y}\n- a: own\n  <<: [*x, *y]\n");
    assert.deepEqual(merged, { a: "own", b: "x", c: "y" });
  });

  it("takes __proto__ as a key like any other", () => {
    assert.deepEqual(Object.entries(valuesOf("__proto__: {a: b}")[0]), [["__proto__", { a: "b" }]]);
  });

  it("keeps a U+FFFD that the file really has, in each encoding, with and without a mark", () => {
    for (const text of ["a: é\ufffd\n", "\ufeffa: é\ufffd\n"]) {
      const utf16 = () => Buffer.from(text, "utf16le");
      for (const bytes of [text, utf16(), utf16().swap16()])
        assert.deepEqual(valuesOf(bytes), [{ a: "é\ufffd" }]);
    }
  });

  const doublings = Array.from({ length: 40 }, (_, n) => `- &a${n + 1} [*a${n}, *a${n}]`).join("\n");
  const faults = {
    "a duplicate key": ["a: 1\nb: 2\na: 1\n", /^a\.yaml:3: the key "a" is given twice/],
    "a duplicate key in JSON": ['{"a": 1,\n"a": 1}', /^a\.yaml:2: the key "a" is given twice/],
    "invalid UTF-8": [Buffer.from("a: 1\r\nb: caf\xe9\n", "latin1"), /^a\.yaml:2: is not valid UTF-8/],
    "UTF-16 that is cut short": [[0xff, 0xfe, 0x61, 0, 0x3a], /^a\.yaml:1: is not valid UTF-16LE/],
    "UTF-32": [[0xff, 0xfe, 0, 0, 0x61, 0, 0, 0], /^a\.yaml: is in UTF-32/],
    "deep nesting": ["[".repeat(100_000), /^a\.yaml:1: .*nesting/],
    "aliases that multiply": [`- &a0 x\n${doublings}`, /^a\.yaml:\d+: aliases expand to over 32 MiB/],
    "a value that contains itself": ["a: &a\n  b: *a\n", /^a\.yaml:2: the alias "a" has no complete anchor/],
    "an alias into another document": ["a: &a 1\n---\nb: *a\n", /^a\.yaml:3: the alias "a"/],
    "a merge of something else than maps": ["<<: text\n", /^a\.yaml:1: "<<" takes a map/],
    "a tag that changes a value": ["a: !!binary aGk=\n", /^a\.yaml:1: the tag "!!binary"/],
    "a tab for an indent": [
      "- name: a\n\tcapacity:\n\t\tcpu: 2\n",
      /^a\.yaml:\d: .*line \d is indented with a tab/,
    ],
    "a comment in JSON, without quoting what follows": [
      '// exported on Monday\n{"key":"s3cret"}',
      /^a\.yaml:1: "\/\/ exported on Monda…" is not valid JSON/,
    ],
    "a missing comma in JSON": ['{"a": [1\n2]}', /^a\.yaml:1: "1 2" is not valid JSON/],
  };
  for (const [name, [content, message]] of Object.entries(faults)) {
    it(`refuses ${name}`, () => assert.throws(() => read(content), { name: "FileError", message }));
  }

  it("refuses a file over the limit", () => {
    assert.throws(() => readDocuments(new Uint8Array(LIMITS.manifestBytes + 1), "a.yaml"), {
      file: "a.yaml",
      message: /over the limit of 256 MiB/,
    });
  });
});
