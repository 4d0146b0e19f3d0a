import type { Message } from "@bufbuild/protobuf";
import type { Command } from "commander";
import { selects, type Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { KindArgument, selectorFlag } from "../flags/parsers.js";
import { anyFleetQuotas } from "../fleet-quotas.js";
import { LISTINGS } from "../listings.js";
import { answer, jsonOf } from "../output/data.js";
import { remark } from "../output/terminal.js";
import { allFlag, reachOf, setFlag, type ReachFlags } from "../reach.js";
import { asClient, withClient } from "../session.js";

type Kind = keyof typeof LISTINGS;

interface GetFlags extends ReachFlags {
  readonly selector?: Selector;
}

const EXAMPLES = `
  quorate get quotas                     How full each quota is
  quorate get quotas -A                  The same, in every cluster; a fleet quota's cluster is "*"
  quorate get fleetquotas -n eu          The fleet quotas that cover a cluster of one inventory
  quorate get nodes -l pool=gpu          The machines that count, by label
  quorate get clusters -n eu             One inventory
  quorate get reservation up-1 -o json   One object, for a program`;

export function define(command: Command): void {
  command
    .addArgument(new KindArgument(Object.keys(LISTINGS)))
    .argument("[name]", "only the one with this name")
    .addOption(selectorFlag("only those with these labels"))
    .addOption(allFlag())
    .addOption(setFlag());
  asClient(command, EXAMPLES).action(get);
}

async function get(kind: Kind, name: string | undefined, flags: GetFlags): Promise<void> {
  const definition = LISTINGS[kind];
  const { selector = [], output } = flags;
  if (selector.length > 0 && !definition.labelsOf)
    throw new Error(`${kind} have no labels, so -l does not apply`);

  const reach = reachOf({ ...flags, cluster: clusterOf(kind, name, flags) }, definition.isOfFleet ?? false);

  await withClient({ ...flags, cluster: reach.cluster }, async (client, { cluster }) => {
    const isWanted = (item: Message) =>
      (name === undefined || definition.namesOf(item).includes(name)) &&
      selects(selector, new Map(Object.entries(definition.labelsOf?.(item) ?? {})));
    const items = (await definition.list(client, { ...reach, cluster })).filter(isWanted);
    const withFleet = kind === "quotas" && flags.allNamespaces && !flags.clusterSet;
    const ofFleet = withFleet ? (await anyFleetQuotas(client)).filter(isWanted) : [];
    const rows = [...ofFleet, ...items];
    if (name !== undefined && rows.length === 0)
      throw new Error(`none of the ${kind} is called ${quote(name)}`);
    if (rows.length === 0 && output === "table") return remark(`No ${kind} found.`);

    // Programs take each of `quotas` to be in a real cluster, so FleetQuotas have a key of their own.
    const dataOf = (some: readonly Message[]) => some.map((item) => jsonOf(definition.schema, item));
    const [only] = name !== undefined && items.length === 1 ? dataOf(items) : [];
    const data = only ?? { [kind]: dataOf(items), ...(withFleet && { fleetquotas: dataOf(ofFleet) }) };
    await answer(output, data, () => definition.table(rows, { withCluster: cluster === "" }));
  });
}

/** Clusters and inventories are in no cluster, so --cluster does not narrow them. */
function clusterOf(kind: Kind, name: string | undefined, flags: GetFlags): string | undefined {
  if (kind === "clusters") return flags.clusterSet ? undefined : name;
  return kind === "inventories" ? undefined : flags.cluster;
}
