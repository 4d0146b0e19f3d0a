import assert from "node:assert/strict";
import { bind } from "../../src/cel/bindings.js";
import { Budget, OVER_BUDGET } from "../../src/cel/budget.js";
import { compile } from "../../src/cel/program.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

const bindings = bind({
  cluster: {
    name: "eu/paris",
    region: undefined,
    labels: new Map(Object.entries({ z: "", constructor: "x" })),
  },
  keys: times(20, (index) => `key-${index}-`.padEnd(63, "x")),
  types: times(600, (index) => `m${index}.2xlarge`),
  long: "a".repeat(2000),
  wide: new Map(times(5000, (index) => [`key-${index}`, ""])),
});
const variables = Object.keys(bindings);

function run(source, budget = new Budget()) {
  const program = compile(source, variables);
  assert.equal(program.complaint, undefined);
  return program.run(bindings, budget);
}

describe("CEL", () => {
  describe("holds that", () => {
    for (const source of [
      "cluster.name == 'eu/paris' && !has(cluster.region)",
      "cluster.labels.map(key, key) == ['constructor', 'z'] && cluster.labels['constructor'] == 'x'",
      "[1, 2, 3].map(n, n > 1, n * 2) == [4, 6] && [1, 2].exists_one(n, n == 2)",
      "[[1]] + [[2]] == [[1], [2]] && [[1], [2]][1][0] == 2 && {1: 'a'}[1] == 'a'",
      "[0, 1].exists(n, 1 / n == 1) && (cluster.nope || true)",
      "type(1) == int && type('') == string",
      "// one\n// two\ntrue // three",
      `'a  // (' + r'\\' + "  '" + '''\n ''' == 'a\\x20\\x20/\\x2f (\\\\\\x20\\x20\\'\\n\\x20'`,
      `'${"(".repeat(40)}'.size() == 40`,
      "' A '.trim().lowerAscii() == 'a' && strings.quote('a') == '\"a\"'",
      "'%s has %d'.format(['a', 2]) == 'a has 2' && ['a', 'b'].join('-') == 'a-b'",
      "'a.b.c'.replace('.', '') == 'abc' && 'a.b.c'.replace('.', '', -1) == 'abc'",
      "'a.b.c'.replace('.', '$&', 1) == 'a$&b.c' && 'a.b'.replace('.', '', 0) == 'a.b'",
      "'ab'.replace('', '-') == '-a-b-' && 'a'.replace('', '', 9223372036854775807) == 'a'",
      "'a.b.c'.split('.', 2) == ['a', 'b.c'] && 'a.b'.split('.', 0) == [] && 'ab'.split('') == ['a', 'b']",
      "'K'.matches('(?i)^[a-z]$') && r'\\p'.matches(r'\\\\p') && !'a'.matches('b')",
      "quantity('1Gi') == quantity(1073741824) && quantity('1G') != quantity('1Gi')",
      "quantity('1000m') in [quantity(1)] && quantity(1) != 1",
      "isQuantity('1.5Gi') && isQuantity(4) && !isQuantity('16GB')",
      "quantity('1G').isLessThan(quantity('1Gi')) && !quantity(1).isLessThan(quantity(1))",
      "quantity('9007199254740993').isGreaterThan(quantity('9007199254740992'))",
      "[1, 2, 3].map(n, quantity(n).compareTo(quantity(2))) == [-1, 0, 1]",
      "quantity('500m').add(quantity('1500m')).sub(1).add(2).sub(quantity(1)).asInteger() == 2",
      "quantity('-1n').sign() == -1 && sign(quantity(0)) == 0",
      "!quantity('1500m').isInteger() && !quantity(9223372036854775807).add(1).isInteger()",
      "int('-12') == -12 && int('+010') == 10 && uint('18446744073709551615') == 18446744073709551615u",
      "double('1.5e3') == 1500.0 && double('.5') == 0.5 && double('-Inf') < -1e308 && duration('1m') == duration('60s')",
      "quantity('-1500m').asApproximateFloat() == -1.5",
    ]) {
      it(JSON.stringify(source), () => assert.equal(run(source), true));
    }
  });

  describe("does not compile", () => {
    for (const [what, source, complaint] of [
      ["nothing", " // to do", /is empty/],
      ["bad syntax", "1 +\n  2 $ 3", /^syntax error at "\$ 3"/],
      ["an unknown variable", "clutser.name == ''", /"clutser" is not a variable; use "cluster"/],
      ["a property of every JavaScript object", "constructor == 1", /is not a variable/],
      ["a loop's variable outside it", "keys.all(k, true) && k == ''", /"k" is not a variable/],
      ["a loop's variable in its own range", "k.all(k, true)", /"k" is not a variable/],
      ["an unknown variable in a map's key", "{nope: 1} == {}", /"nope" is not a variable/],
      ["an unknown function in a loop", "keys.all(k, nope(k))", /no function "nope"/],
      ["a method with too few arguments", "long.startsWith()", /no method "startsWith" that takes 0/],
      ["a timestamp", "timestamp(0).getHours() == 0", /no function "timestamp"/],
      ["a message", "google.protobuf.Any{} == 1", /not a type that can be built/],
      ["deep brackets", `${"(".repeat(2000)}1${")".repeat(2000)}`, /brackets are nested more than 32/],
      ["a long chain", `${"1+".repeat(2000)}1`, /operations are nested more than 128/],
    ]) {
      it(what, () => assert.match(compile(source, variables).complaint, complaint));
    }
  });

  describe("fails, and says why, on", () => {
    for (const [source, complaint] of [
      ["cluster.nope == 1", /field not found: nope/],
      ["cluster.name", /of type string, not bool/],
      ["cluster.name < 1", /no matching overload/],
      ["quantity('16GB').sign() == 1", /use "16G" or "16Gi"/],
      ["quantity('1500m').asInteger() == 1", /not a whole number/],
      ...[
        ...["double('512Gi')", "double('')", "double(' 1')", "double('0x10')", "double('1e999')"],
        ...[
          "int('512Gi')",
          "int('')",
          "int('1 ')",
          "int('0x10')",
          "int('1.0')",
          "int('9223372036854775808')",
        ],
        ...["uint('')", "uint('+1')", "uint('0b1')", "uint('18446744073709551616')", "duration('')"],
      ].map((call) => [`string(${call}) != ''`, /cannot be converted to/]),
      ["'a'.matches('(')", /missing closing \)/],
      ["'a'.matches(r'\\pL')", /must be ASCII/],
      ["'a'.matches(r'(?i)[B-\\x{1e942}]')", /must be ASCII/],
      ["'a'.matches('(?i)[B-\\U0001e942]')", /must be ASCII/],
      ["'%s'.format([[{'a': 1}]]) == ''", /a map cannot be formatted/],
      ["cluster['\\x1b' + long]", /^field not found: \\u001ba{300,400}…$/],
    ]) {
      it(source, () => assert.match(run(source).complaint, complaint));
    }
  });

  describe("has the budget for", () => {
    for (const source of [
      "keys.all(key, key.matches('^[a-z0-9-]{1,63}$'))",
      "types.all(t, !t.startsWith('p') && t.size() <= 63)",
      "types.all(t, !(t in ['p3.2xlarge', 'p4d.24xlarge', 'p5.48xlarge', 'g5.xlarge']))",
      "types.filter(t, t.endsWith('large')) == types",
      "types.map(t, t.split('.')[1]).all(size, size == '2xlarge')",
      "types.all(t, !(t in wide))",
    ]) {
      it(source, () => assert.equal(run(source), true));
    }
  });

  describe("runs out of budget on", () => {
    const nested = "types.all(a, types.all(b, true))";
    const shared = `[1]${".map(x, [x, x])".repeat(40)}`;
    for (const [what, source] of [
      ["nested loops", nested],
      ["loops that end at their first turn", "types.all(t, wide.exists(key, true))"],
      ["a long body", `types.all(t, [${times(200, () => "t")}].size() > 0)`],
      ["a doubling string", `['a']${".map(x, x + x)".repeat(40)}.size() == 1`],
      ["a doubling list", `[[1]]${".map(x, x + x)".repeat(40)}.size() == 1`],
      ["equality of shared parts", `${shared} == ${shared}`],
      ["a search among shared parts", `${shared}[0] in ${shared}`],
      ["formatting shared parts", `'%s'.format(${shared}) == ''`],
      ["formatting many numbers", "types.all(t, '%f'.format([1.0]) != '')"],
      ["growth by replace", "long.replace('a', long) != ''"],
      ["growth by join", "types.join(long) != ''"],
      ["many splits", "keys.all(a, keys.all(b, long.split('') != []))"],
      ["a slow search", "keys.all(key, long.lastIndexOf(long.substring(1000) + 'b') < 0)"],
      ["numeric keys sought in a wide map", "types.all(t, wide[1] || true)"],
      ["a large repeat", "long.matches('[ab]{1,1000}c')"],
      ["a repeated group", "''.matches('(abcdefghijklmnop){1000}')"],
      ["a group repeated after an empty quotation", "''.matches(r'(abcdefghijklmnop)\\Q\\E{1000}')"],
      ["an error swallowed by ||", `${nested} || true`],
      ["an error swallowed by exists", `[1, 2].exists(n, n == 2 || ${nested})`],
      ["errors swallowed at every level", `${"types.all(t, ".repeat(8)}true${" || true)".repeat(8)}`],
    ]) {
      it(what, () => assert.deepEqual(run(source), { complaint: OVER_BUDGET }));
    }
  });

  it("shares a budget between runs, and stops at the same run every time", () => {
    const program = compile("types.all(t, t != '')", variables);
    const outcomes = (budget) => times(10, () => program.run(bindings, budget) === true);
    const first = outcomes(new Budget());

    assert.deepEqual([first[0], first.at(-1)], [true, false]);
    assert.deepEqual(outcomes(new Budget()), first);
  });

  it("leaves other errors their stacks", () => {
    const before = Error.stackTraceLimit;
    run("cluster.nope");
    assert.equal(Error.stackTraceLimit, before);
  });
});
