// Requests for every RPC, made from its descriptor, so that a new method or field is fuzzed unasked.
import { create, fromBinary, ScalarType, toBinary } from "@bufbuild/protobuf";
import fc from "fast-check";
import { allRoutes } from "../../src/rpc/routes.js";
import { TYPE, ZONE } from "../support/builders.js";
import { HOSTILE_TEXT } from "./mutations.js";

export const METHODS = allRoutes(undefined, { maxSurge: 0 }).map(({ method }) => method);

const CLUSTERS = ["eu/prod", "eu/prod", "eu/prod", "eu/prod", "eu/idle", "us/prod", "local"];
const LABELS = ["pool", ZONE, TYPE, "constructor"];
const VALUES = ["a", "b", ""];
const RESOURCES = ["cpu", "memory", "nvidia.com/gpu"];
const AMOUNTS = ["0", "1", "4", "1n", "500m", "16Gi", "9223372036854775807"];
const CURSORS = ["", "", "$first", "$latest"];

/** What the fleet of `world.ts` makes sense of, by a field's name, or by its message's and its own. */
const PLAUSIBLE = {
  cluster: [...CLUSTERS, "", "eu/*", "*"],
  "Validator.cluster": ["eu/prod", "eu/*", "eu/*", "us/*", "*"],
  "ReserveRequest.cluster": CLUSTERS,
  inventory: ["", "", "eu", "us"],
  cluster_set: ["", "", "production"],
  namespace: ["", "team"],
  assigned_namespace: ["", "", "team"],
  current: CLUSTERS,
  name: ["all", "pool", "judge"],
  "Validator.name": ["judge", "other"],
  validator: ["judge"],
  revision: [0, 0, 0, 1],
  quota: ["all"],
  uid: ["uid", "uid", "uid", ""],
  generation: [1, 1, 2],
  id: ["held", "new", "newer"],
  replaces: ["node-0", "node-1", "Node/node-0"],
  count: [1, 2, 3, 100_000],
  min_count: [0, 1],
  keep_open: [0, 1],
  key: LABELS,
  values: VALUES,
  operator: ["In", "In", "In", "NotIn", "NotIn", "Exists", "Gt"],
  labels: [LABELS, VALUES],
  match_labels: [LABELS, VALUES],
  capacity: [RESOURCES, AMOUNTS],
  resources: [[...RESOURCES, "nodes"], AMOUNTS],
  denied_label_keys: LABELS,
  allowed_resources: RESOURCES,
  "Rule.expression": ["true", "false", "1 / 0 == 1", "'cpu' in limits"],
  expression: ["", "", "cluster.name != 'a'", "cluster.properties.gpus == '4'", "1"],
  kubernetes_version: ["", "", ">=1.31 <1.35"],
  property: ["gpus"],
  at_least: CURSORS,
  cursor: CURSORS,
  page_token: ["", "", "", "$token"],
  seconds: [0, 1, 60],
  header: [JSON.stringify({ quorateBackup: 1, time: new Date(0), cursor: `0-9-${"0".repeat(24)}` })],
  lines: [JSON.stringify({ kind: "machines", cluster: "unread", parts: [{ kind: "Node", name: "a" }] })],
};

/** Seldom enough that most requests get past the parser, to the rules. */
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 40 }, { arbitrary: rare, weight: 1 });
const oneOf = (values) => fc.noBias(fc.constantFrom(...values));

const INT32 = fc.oneof(fc.integer(), oneOf([-1, 2 ** 31 - 1, -(2 ** 31), 5001]));
const INT64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);

function scalarOf(type, plausible) {
  if (type === ScalarType.BOOL) return oneOf([false, false, true]);
  if (type === ScalarType.STRING) return mostly(oneOf(plausible ?? VALUES), HOSTILE_TEXT);
  const small = oneOf(plausible ?? [0, 1, 2]);
  return type === ScalarType.INT64 ? mostly(small.map(BigInt), INT64) : mostly(small, INT32);
}

function valueOf(field) {
  const plausible = PLAUSIBLE[`${field.parent.name}.${field.name}`] ?? PLAUSIBLE[field.name];
  if (field.fieldKind === "map") {
    const [key, value] = [0, 1].map((side) => scalarOf(ScalarType.STRING, plausible?.[side]));
    return fc.dictionary(key, value, { maxKeys: 2 });
  }
  let one;
  if (field.message) one = messageOf(field.message);
  else if (field.enum) one = mostly(oneOf(field.enum.values.slice(1).map(({ number }) => number)), INT32);
  else one = scalarOf(field.scalar, plausible);

  const isNeeded = ["asks", "values", "node", "validator", "duration"].includes(field.name);
  if (field.fieldKind === "list") one = fc.array(one, { minLength: 1, maxLength: 2 });
  else if (!field.message && !field.proto.proto3Optional) return one;
  if (field.oneof) return one;
  return isNeeded ? mostly(one, oneOf([undefined])) : fc.oneof(one, oneOf([undefined]), oneOf([undefined]));
}

function messageOf({ members }) {
  const caseOf = (field) => fc.record({ case: fc.constant(field.localName), value: valueOf(field) });
  const entries = members.map((member) => [
    member.localName,
    member.kind === "oneof"
      ? mostly(fc.oneof(...member.fields.map(caseOf)), fc.constant({ case: undefined }))
      : valueOf(member),
  ]);
  return fc.record(Object.fromEntries(entries));
}

/** `[name, fields]` of a call. Calls that write come more often. */
export const CALL = fc.noBias(
  fc.oneof(
    ...METHODS.map(({ name, input }) => ({
      arbitrary: fc.tuple(fc.constant(name), messageOf(input)),
      weight: /^(Reserve|Register)/.test(name) ? 4 : 1,
    })),
  ),
);

/** As it comes off the wire. `known` has the values of "$first" and the like, which only a running service can give. */
export function requestOf([name, fields], known) {
  const method = METHODS.find((each) => each.name === name);
  const filled = Object.entries(fields).map(([key, value]) => [
    key,
    typeof value === "string" && Object.hasOwn(known, value) ? known[value] : value,
  ]);
  const bytes = toBinary(method.input, create(method.input, Object.fromEntries(filled)));
  return { method, request: fromBinary(method.input, bytes) };
}
