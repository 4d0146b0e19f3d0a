import type { Command } from "commander";
import {
  ListEligibleClustersResponseSchema,
  type ListEligibleClustersResponse,
  type Order,
  type Quorate,
  type Requirement,
} from "../../../clients/typescript/index.js";
import { LOCAL } from "../../model/scope.js";
import { wireSelector, type Selector } from "../../model/selector.js";
import { askOf, asksForNodes, withNodeFlags, type AskFlags } from "../flags/ask.js";
import { lookUp, qualified } from "../flags/cluster-names.js";
import { flag, parseCount, parseList, selectorFlag } from "../flags/parsers.js";
import { answer, jsonOf } from "../output/data.js";
import { eligibleTable, excludedTable } from "../output/fleet-tables.js";
import { styled, type Line } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { parseOrder, parseProperty } from "../flags/query.js";
import { setFlag } from "../reach.js";
import { asClient, exitWithNo, withClient, type ClientFlags } from "../session.js";

interface EligibleFlags extends ClientFlags, AskFlags {
  readonly clusterSet?: string;
  readonly selector?: Selector;
  readonly property?: Requirement[];
  readonly kubernetesVersion?: string;
  readonly expression?: string;
  readonly assignedNamespace?: string;
  readonly includeUnhealthy?: boolean;
  readonly requireQuota?: boolean;
  readonly order?: Order[];
  readonly current?: string[];
  readonly limit?: number;
  readonly explain?: boolean;
  readonly atLeast?: string;
}

const EXAMPLES = `
  quorate eligible --count 3 --labels pool=gpu --capacity nvidia.com/gpu=4 --order -room   Most room first
  quorate eligible --count 3 --labels pool=gpu --capacity nvidia.com/gpu=4 --order cost    Cheapest first
  quorate eligible --cluster-set production --kubernetes-version '>=1.33' --explain
  quorate eligible -n eu --property 'gpu-hour-price<2' --order property:gpu-hour-price

Exits with 1 if no cluster is eligible. --cluster only says where the node of --like is.`;

export function define(command: Command): void {
  command
    .optionsGroup("Requirements:")
    .addOption(setFlag())
    .addOption(selectorFlag("only clusters with these labels"))
    .addOption(
      flag("--property <term>", 'like "gpus>=4" or "region in (a,b)"; may be repeated').argParser(
        parseProperty,
      ),
    )
    .addOption(flag("--kubernetes-version <range>", 'like ">=1.31 <1.35"'))
    .addOption(flag("--expression <cel>", "a condition on `cluster`"))
    .addOption(flag("--assigned-namespace <name>", "only where this hub namespace has a ready assignment"))
    .addOption(flag("--include-unhealthy", "also clusters that are not known to be healthy"));
  withNodeFlags(command.optionsGroup("Room for new nodes:"), "--labels")
    .addOption(flag("--require-quota", "leave out clusters where no quota limits them"))
    .optionsGroup("The answer:")
    .addOption(
      flag(
        "--order <by>",
        'room, cost, property:NAME or matching:SELECTOR; "-" in front reverses it; may be repeated',
      ).argParser(parseOrder),
    )
    .addOption(flag("--current <clusters>", "those in use now, which come first").argParser(parseList))
    .addOption(flag("--limit <count>", "the most clusters in each list (default: 500)").argParser(parseCount))
    .addOption(flag("--explain", "say why the others are not eligible"))
    .addOption(flag("--at-least <cursor>", "answer from a state no older than this"));
  asClient(command, EXAMPLES).action((flags: EligibleFlags) =>
    withClient({ ...flags, cluster: flags.cluster ?? LOCAL }, (client) =>
      eligible(client, flags, asksForNodes(command)),
    ),
  );
}

async function eligible(client: Quorate, flags: EligibleFlags, withRoom: boolean): Promise<void> {
  const { namespace, clusterSet, kubernetesVersion, expression, assignedNamespace, includeUnhealthy } = flags;
  const { requireQuota, order, current = [], limit, explain, atLeast } = flags;
  const response = await client.listEligibleClusters({
    ...{ clusterSet, kubernetesVersion, expression, assignedNamespace, includeUnhealthy },
    ...{ requireQuota, order, limit, explain, atLeast },
    inventory: namespace,
    selector: wireSelector(flags.selector),
    properties: flags.property,
    roomFor: withRoom ? await askOf(client, flags) : undefined,
    current: await Promise.all(
      current.map(async (name) => qualified(name, namespace) ?? lookUp(client, name)),
    ),
  });
  if (response.eligibleCount === 0) exitWithNo();
  await answer(flags.output, jsonOf(ListEligibleClustersResponseSchema, response), () => [
    ...(response.eligibleCount > 0
      ? offerLines(response, withRoom)
      : [styled("red", `No cluster is eligible.${explain ? "" : " --explain says why."}`)]),
    ...(response.excluded.length > 0 ? ["", ...excludedTable(response.excluded)] : []),
    ...andMore(response.excludedCount - response.excluded.length),
  ]);
}

function offerLines({ eligible, eligibleCount }: ListEligibleClustersResponse, withRoom: boolean): Line[] {
  return [...eligibleTable(eligible, { withRoom }), ...andMore(eligibleCount - eligible.length)];
}

function andMore(count: number): Line[] {
  return count > 0 ? [`and ${counted(count, "more cluster")}`] : [];
}
