// Runs the checks, and prints what they find.
import { LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { identityOf } from "../../sources/members/identity.js";
import { reasonOf, withHub } from "../cluster/hub.js";
import { answer } from "../output/data.js";
import { styled, type Line, type Style } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { exitWithNo, withClient } from "../session.js";
import { checkCatalogue } from "./catalogue.js";
import { failed, type DoctorFlags, type Outcome, type Subject } from "./check.js";
import { checkRights } from "./rights.js";
import { checkCluster, checkCrds, checkService, checkStore } from "./state.js";
import { checkWebhooks } from "./webhooks.js";

const CHECKS: Record<string, (subject: Subject) => Outcome[] | Promise<Outcome[]>> = {
  service: checkService,
  redis: checkStore,
  cluster: checkCluster,
  crds: checkCrds,
  rights: checkRights,
  catalogue: checkCatalogue,
  webhooks: checkWebhooks,
};

const STYLES: Record<Outcome["status"], Style> = {
  ok: "green",
  warning: "yellow",
  failed: "red",
  skipped: "dim",
};

type Result = Outcome & { readonly check: string };

export function doctor(flags: DoctorFlags): Promise<void> {
  const ofCluster = { ...flags, context: flags.clusterContext ?? flags.context };
  return withClient(flags, (client) =>
    withHub(flags, (hub) =>
      withHub(ofCluster, async (own) => {
        const [server, { cluster }] = await Promise.all([client.getServerInfo({}), client.getCluster({})]);
        if (!cluster) return;
        const subject = { flags, client, server, cluster, isHub: cluster.name === LOCAL, hub, own };
        await requireRightContext(subject);
        await report(await runChecks(subject), flags);
      }),
    ),
  );
}

/** Checks of some other cluster would mislead. A member that has never been read has no identity to compare. */
async function requireRightContext({ flags, cluster, isHub, own }: Subject): Promise<void> {
  const isRight =
    cluster.identity === ""
      ? isHub || flags.clusterContext !== undefined
      : cluster.identity === (await identityOf(own.client));
  if (isRight) return;
  throw new Error(
    `${own.title} is not the cluster ${quote(cluster.name)}; give its ${isHub ? "--context" : "--cluster-context"}`,
  );
}

async function runChecks(subject: Subject): Promise<Result[]> {
  const results = Object.entries(CHECKS).map(async ([check, run]) => {
    const outcomes = await (async () => run(subject))().catch((error: unknown) => [
      failed(`It cannot be checked: ${reasonOf(error)}`, "Run this as an administrator of the cluster."),
    ]);
    return outcomes.map((outcome) => ({ check, ...outcome }));
  });
  return (await Promise.all(results)).flat();
}

async function report(results: readonly Result[], { output }: DoctorFlags): Promise<void> {
  const count = (wanted: string) => results.filter(({ status }) => status === wanted).length;
  if (count("failed") > 0) exitWithNo();
  const linesOf = ({ status, check, message, remedy }: Result): Line[] => [
    [styled(STYLES[status], status.padEnd(9)), check.padEnd(11), message],
    ...(remedy === undefined ? [] : [" ".repeat(20) + remedy]),
  ];
  await answer(output, { checks: results.map((each) => ({ ...each })) }, () => [
    ...results.flatMap(linesOf),
    "",
    `${counted(count("failed"), "failure")}, ${counted(count("warning"), "warning")}.`,
  ]);
}
