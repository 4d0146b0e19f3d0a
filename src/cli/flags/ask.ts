// An ask, from the command line.
import { create } from "@bufbuild/protobuf";
import { InvalidArgumentError, type Command } from "commander";
import { AskSchema, type Ask, type Quorate } from "../../../clients/typescript/index.js";
import { HOSTNAME, RESERVATION } from "../../model/names.js";
import type { Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { flag, parseCount, parseList, parseSelectorFlag } from "./parsers.js";

export interface AskFlags {
  readonly count: number;
  readonly minCount?: number;
  readonly labels?: Selector;
  readonly capacity?: Record<string, string>;
  readonly like?: string;
  readonly replaces?: string[];
}

export function withAskFlags(command: Command): Command {
  return withNodeFlags(command, "-l, --labels").addOption(
    flag("--replaces <nodes>", "the nodes that they will replace").argParser(parseList),
  );
}

/** How many nodes, and what they are like. `labelsFlag` is for commands in which -l is taken. */
export function withNodeFlags(command: Command, labelsFlag: string): Command {
  return command
    .addOption(flag("--count <count>", "how many nodes").argParser(parseCount).default(1))
    .addOption(
      flag("--min-count <count>", "the fewest that are worth having (default: all)").argParser(parseCount),
    )
    .addOption(
      flag(`${labelsFlag} <labels>`, 'their labels, like "pool=a,zone in (b,c)"').argParser(parseLabels),
    )
    .addOption(
      flag("--capacity <amounts>", 'the size of each, like "cpu=4,memory=16Gi"').argParser(parseAmounts),
    )
    .addOption(flag("--like <node>", "start from the labels and capacity of this node"));
}

/** Whether any flag of `withNodeFlags` was given. */
export function asksForNodes(command: Command): boolean {
  return ["count", "minCount", "labels", "capacity", "like"].some(
    (name) => (command.getOptionValueSource(name) ?? "default") !== "default",
  );
}

function parseLabels(text: string, earlier?: Selector): Selector {
  const labels = parseSelectorFlag(text, earlier);
  if (labels.every(({ operator }) => operator === "In")) return labels;
  throw new InvalidArgumentError('Give each label its value, or its choices: "pool=a,zone in (b,c)".');
}

function parseAmounts(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const entries = parseList(text).map((term) => {
    const [, resource, amount] = /^([^=]+)=(.+)$/.exec(term) ?? [];
    if (resource === undefined || amount === undefined)
      throw new InvalidArgumentError('Use terms like "cpu=4,memory=16Gi".');
    return [resource, amount] as const;
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}

export async function askOf(client: Quorate, flags: AskFlags): Promise<Ask> {
  const { count, minCount, replaces, like, labels: given = [] } = flags;
  if (like === undefined && given.length === 0 && !flags.capacity) {
    throw new Error("say what the nodes are like, with --capacity, --labels or --like");
  }
  const model = like === undefined ? undefined : await shapeOfNode(client, like);
  const replaced = new Set([HOSTNAME, RESERVATION, ...given.map(({ key }) => key)]);
  const labels = [
    ...Object.entries(model?.labels ?? {}).map(([key, value]) => ({ key, values: [value] })),
    ...(model?.undecidedLabels ?? []),
  ]
    .filter(({ key }) => !replaced.has(key))
    .concat(given.map(({ key, values }) => ({ key, values: [...values] })));

  const node = {
    labels: Object.fromEntries(
      labels.flatMap(({ key, values }) => (values.length === 1 ? values.map((value) => [key, value]) : [])),
    ),
    undecidedLabels: labels.filter(({ values }) => values.length !== 1),
    capacity: { ...model?.capacity, ...flags.capacity },
  };
  return create(AskSchema, { node, count, minCount, replaces });
}

async function shapeOfNode(client: Quorate, name: string) {
  for await (const node of client.listNodes({ pageSize: 5000 })) if (node.name === name) return node.shape;
  throw new Error(`there is no node ${quote(name)}; "quorate get nodes" lists them`);
}
