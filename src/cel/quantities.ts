// Kubernetes' CEL functions for quantities, such as `quantity("1Gi").isLessThan(...)`.
import { celFunc, celMethod, CelScalar, objectType, type CelFunc, type CelType } from "@bufbuild/cel";
import type { CelInput, CelValue } from "@bufbuild/cel";
import { create, createFileRegistry, type DescField, type DescMessage } from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import { FieldDescriptorProto_Type, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { ONE, parseQuantity, type Quantity } from "../model/quantity.js";

// The library allows custom types only as protobuf messages. It compares them by field, so "1Ki" equals "1024".
const field = { name: "billionths", number: 1, type: FieldDescriptorProto_Type.STRING };
const file = { name: "quantity", package: "kubernetes", messageType: [{ name: "Quantity", field: [field] }] };
const registry = createFileRegistry(create(FileDescriptorSetSchema, { file: [file] }));
const schema = registry.getMessage("kubernetes.Quantity") as DescMessage;
const billionths = schema.fields[0] as DescField;

const QUANTITY = objectType(schema);
const { BOOL, DOUBLE, INT, STRING } = CelScalar;

/** `quantity` also takes an int, because a limit in a quota may be an int or a string. */
export const quantities: readonly CelFunc[] = [
  ...[STRING, INT].flatMap((type) => [
    celFunc("quantity", [type], QUANTITY, (written) => wrap(parse(String(written)))),
    celFunc("isQuantity", [type], BOOL, (written) => typeof parseQuantity(String(written)) === "bigint"),
  ]),
  binary("isLessThan", QUANTITY, BOOL, (a, b) => a < b),
  binary("isGreaterThan", QUANTITY, BOOL, (a, b) => a > b),
  binary("compareTo", QUANTITY, INT, (a, b) => sign(a - b)),
  ...[QUANTITY, INT].flatMap((type) => [
    binary("add", type, QUANTITY, (a, b) => wrap(a + b)),
    binary("sub", type, QUANTITY, (a, b) => wrap(a - b)),
  ]),
  unary("sign", INT, sign),
  celFunc("sign", [QUANTITY], INT, (quantity) => sign(amountOf(quantity))),
  unary("isInteger", BOOL, isInteger),
  unary("asInteger", INT, asInteger),
  unary("asApproximateFloat", DOUBLE, (amount) => Number(`${amount}e-9`)),
];

function unary<R extends CelType>(
  name: string,
  result: R,
  apply: (amount: Quantity) => CelInput<R>,
): CelFunc {
  return celMethod(name, QUANTITY, [], result, function () {
    return apply(amountOf(this));
  });
}

function binary<R extends CelType>(
  name: string,
  operand: typeof QUANTITY | typeof INT,
  result: R,
  apply: (a: Quantity, b: Quantity) => CelInput<R>,
): CelFunc {
  return celMethod(name, QUANTITY, [operand], result, function (other) {
    return apply(amountOf(this), amountOf(other));
  });
}

function wrap(amount: Quantity): ReflectMessage {
  const message = reflect(schema);
  message.set(billionths, String(amount));
  return message;
}

function amountOf(value: CelValue<typeof QUANTITY | typeof INT>): Quantity {
  return typeof value === "bigint" ? value * ONE : BigInt(value.get(billionths) as string);
}

function parse(text: string): Quantity {
  const amount = parseQuantity(text);
  if (typeof amount !== "bigint") throw new Error(amount.complaint);
  return amount;
}

function sign(amount: Quantity): bigint {
  return amount < 0n ? -1n : amount > 0n ? 1n : 0n;
}

function isInteger(amount: Quantity): boolean {
  return BigInt.asIntN(64, amount / ONE) * ONE === amount;
}

function asInteger(amount: Quantity): bigint {
  if (!isInteger(amount)) throw new Error("the quantity is not a whole number that fits an int");
  return amount / ONE;
}
