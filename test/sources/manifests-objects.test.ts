import assert from "node:assert/strict";
import { dump, load } from "js-yaml";
import { ONE } from "../../src/model/quantity.js";
import { parseSpec } from "../../src/quota/validity/spec.js";
import { FileError } from "../../src/files/file-error.js";
import { complaintsAbout } from "../../src/sources/manifests/complaints.js";
import { readObjects } from "../../src/sources/manifests/objects.js";

const QUOTA = `apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: general
spec:
  selector:
    matchLabels:
      version: "1.10"
      spot: "no"
  limits:
    resources:
      cpu: "10"
      memory: 4Gi
`;

const NODE = `apiVersion: v1
kind: Node
metadata:
  name: general
  labels:
    version: "1.10"
    spot: "no"
status:
  capacity:
    cpu: "10"
    memory: 4Gi
`;

const read = (content) => readObjects(Buffer.from(content), "a.yaml");
const json = (yaml, indent = "  ") => JSON.stringify(load(yaml), null, indent);
const utf16 = (text) => Buffer.from(text, "utf16le");
const swap = (from, to) => (text) => text.replace(from, to);

function meaningOf({ object }) {
  const common = { name: object.name, complaints: complaintsAbout(object) };
  return object.kind === "CapacityQuota"
    ? { ...common, labels: object.spec.selector.matchLabels, amounts: parseSpec(object.spec).limits }
    : { ...common, labels: object.shape.labels, amounts: object.shape.capacity };
}

/** All that the user is told: why the file is refused, or else the warnings. */
function messagesFor(content) {
  try {
    return read(content)
      .flatMap(({ object }) => complaintsAbout(object))
      .join("\n");
  } catch (error) {
    assert.ok(error instanceof FileError, error);
    return error.message;
  }
}

const MEANING = {
  name: "general",
  complaints: [],
  labels: new Map(Object.entries({ version: "1.10", spot: "no" })),
  amounts: new Map(Object.entries({ cpu: 10n * ONE, memory: 2n ** 32n * ONE })),
};

const HARMLESS = {
  "as it is": (text) => text,
  "with a byte-order mark": (text) => `\ufeff${text}`,
  "with CRLF": swap(/\n/g, "\r\n"),
  "with CR": swap(/\n/g, "\r"),
  "by PowerShell": (text) => utf16(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "in UTF-16BE": (text) => utf16(`\ufeff${text}`).swap16(),
  "in UTF-16 without a mark": utf16,
  "joined by cat to a file with a mark": (text) => `\ufeff# one\n---\n\ufeff${text}`,
  "without a last line break": (text) => text.trimEnd(),
  "with spaces, tabs and blank lines": swap(/\n/g, " \t\n\n"),
  "with comments": swap(/\n/g, " # Größe\n"),
  "indented as a whole": swap(/^/gm, "    "),
  "among empty documents": (text) => `---\n# head\n---\n${text}---\n...\n`,
  "among other kinds": (text) => `apiVersion: v1\nkind: Pod\nspec: {defaultMode: 0644}\n---\n${text}`,
  "without quotes": swap(/"/g, ""),
  "with single quotes": swap(/"/g, "'"),
  "with an exponent": swap('"10"', "1e1"),
  "with a fraction": swap('"10"', "10.0"),
  "with spaces in a quantity": swap('"10"', '" 10 "'),
  "with a quoted leading zero": swap('"10"', '"010"'),
  "with a merge key": swap('cpu: "10"', "<<: {cpu: 10, memory: 1Gi}"),
  "in flow style": (text) => dump(load(text), { flowLevel: 0 }),
  "in a List": (text) => dump({ apiVersion: "v1", items: [load(text)], kind: "List" }),
  "in a typed list": (text) => {
    const { apiVersion, kind, ...item } = load(text);
    return dump({ apiVersion, kind: `${kind}List`, items: [item] });
  },
  "as JSON": json,
  "as JSON on one line": (text) => json(text, ""),
  "as JSON with tabs, CRLF and a mark": (text) => `\ufeff${json(text, "\t").replaceAll("\n", "\r\n")}`,
  "as JSON with numbers": (text) => json(text).replace('"10"', "10").replace('"1.10"', "1.10"),
  "as a JSON array": (text) => `[${json(text)}]`,
};

const HARMFUL = {
  "in Latin-1": [(text) => Buffer.from(`# Größe\n${text}`, "latin1"), /:1: is not valid UTF-8/],
  "indented with tabs": [swap(/^ {2}/gm, "\t"), /:4: .*tab characters/],
  "indented with no-break spaces": [swap(/^ {2}/gm, "\u00a0\u00a0"), /:4: is indented with no-break/],
  "with a no-break space after a key": [swap("kind: ", "kind:\u00a0"), /line 2 has a no-break/],
  "with no space after a key": [swap("kind: ", "kind:"), /line 2 needs ": "/],
  "with curly quotes": [swap('"no"', "“no”"), /"“no”" is not a legal label value/],
  "in a code fence": [(text) => `\`\`\`yaml\n${text}\`\`\`\n`, /line 1 has a Markdown code fence/],
  "with a merge conflict": [swap("metadata:", "<<<<<<< HEAD\nmetadata:"), /line 3 has a merge conflict/],
  "as a template": [swap("general", "{{ .Values.name }}"), /:4: .*render it first/],
  "twice without ---": [(text) => text + text, /"apiVersion" is given twice; put "---" between/],
  "with an octal quantity": [swap('"10"', "010"), /:1[02]: cpu: kubectl reads 010 as octal.*write 10 or 8/],
  "with a hexadecimal quantity": [swap('"10"', "0x10"), /cpu: "0x10" is not a quantity/],
  "with a thousands separator": [swap('"10"', "1,000"), /cpu: "1,000" is not a quantity/],
  "with a blank quantity": [swap('"10"', ""), /cpu: "" is not a quantity/],
  "with GB": [swap("4Gi", "4GB"), /use "4G" or "4Gi"/],
  "with a misspelt key for labels": [swap("abels:", "abel:"), /unknown key "(matchL|l)abel"/],
  "with a misspelt key for amounts": [swap(/resources|capacity/, "$&s"), /"resourcess"|no status\.capacity/],
  "with a key in capitals": [swap(/^s(pec|tatus):/m, "S$1:"), /unknown key "S(pec|tatus)"/],
  "with the kind in lower case": [swap(/kind: .*/, (line) => line.toLowerCase()), /the kind "[a-z]+" is not/],
  "with a typo in the kind": [swap(/(kind: .)(.)(.)/, "$1$3$2"), /is not known; use "(Node|CapacityQuota)"/],
  "with the kind in full-width letters": [
    swap(/(?<=kind: .*)\w/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0)),
    /the kind ".*" is not known/,
  ],
  "without a kind": [swap(/kind: .*\n/, ""), /:1: this object has no "kind"/],
  "with Kind for kind": [swap("kind:", "Kind:"), /no "kind"; add one, spelt in lower case/],
  "without an apiVersion": [swap(/.*\n/, ""), /has no apiVersion; use "/],
  "with an unknown version": [swap("v1", "v9"), /the unknown apiVersion ".*v9/],
  "with a wrong group": [
    swap(/ v1$|x-k8s/m, (was) => (was === " v1" ? " core/v1" : "k8s")),
    /unknown apiVersion/,
  ],
  "without a name": [swap("name: general", ""), /has no metadata\.name/],
  "with an illegal name": [swap("general", "General_1"), /"General_1" is not a legal name/],
  "in a dump that is cut short": [(text) => dump({ apiVersion: "v1", items: [load(text)] }), /no "kind"/],
  "in a List under the wrong key": [(text) => dump({ kind: "List", item: [load(text)] }), /needs "items"/],
  "as JSON that is cut short": [(text) => json(text).slice(0, -9), /is not valid JSON: unexpected end/],
  "as JSON with a comment": [(text) => json(text).replace('"cpu"', '// why\n"cpu"'), /JSON.*comment/],
  "as JSON inside a string": [(text) => JSON.stringify(json(text)), /expected a Kubernetes object/],
};

for (const [sample, text] of Object.entries({ quota: QUOTA, node: NODE })) {
  describe(`a ${sample} file`, () => {
    for (const [way, save] of Object.entries(HARMLESS)) {
      it(`means the same when saved ${way}`, () =>
        assert.deepEqual(read(save(text)).map(meaningOf), [MEANING]));
    }
    for (const [way, [save, cause]] of Object.entries(HARMFUL)) {
      it(`gets a message when saved ${way}`, () => assert.match(messagesFor(save(text)), cause));
    }
  });
}

describe("readObjects", () => {
  it("gives the line of each object, also within lists", () => {
    const list = `kind: NodeList
apiVersion: v1
items:
- metadata:
    name: a
- metadata: {name: b}
---
${QUOTA}`;
    assert.deepEqual(
      read(list).map(({ object, file, line }) => `${file}:${line} ${object.kind} ${object.name}`),
      ["a.yaml:4 Node a", "a.yaml:6 Node b", "a.yaml:8 CapacityQuota general"],
    );
  });

  it("keeps every digit of a large limit", () => {
    for (const text of [QUOTA, json(QUOTA)]) {
      const [quota] = read(text.replace('"10"', "9007199254740993"));
      assert.equal(meaningOf(quota).amounts.get("cpu"), 9007199254740993n * ONE);
    }
  });

  const others = {
    "Longhorn's Node": "{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: a}}",
    "another kind in our group": "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}}",
    "a list of another kind": "{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}]}",
    "an empty list": "{apiVersion: v1, kind: NodeList, items: null}",
    "a Helm chart's description": "{apiVersion: v2, name: chart, version: 1.0.0}",
    "a JSON patch": "[{op: remove, path: /spec}]",
  };
  for (const [name, text] of Object.entries(others)) {
    it(`skips ${name}`, () => assert.deepEqual(read(text), []));
  }
});
