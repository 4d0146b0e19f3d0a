import { durationFromMs, durationMs, timestampDate } from "@bufbuild/protobuf/wkt";
import { Option, type Command } from "commander";
import {
  EndBypassResponseSchema,
  StartBypassResponseSchema,
  type Bypass,
  type Quorate,
} from "../../../clients/typescript/index.js";
import { isClusterName } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { formatAge } from "../../model/wording.js";
import { parseDuration } from "../flags/parsers.js";
import { answer, jsonOf } from "../output/data.js";
import { allFlag } from "../reach.js";
import { asClient, exitWithNo, suggest, withClient, type Aimed, type ClientFlags } from "../session.js";

interface BypassFlags extends ClientFlags {
  readonly for?: number;
  readonly reason?: string;
  readonly end?: boolean;
  readonly allNamespaces?: boolean;
}

const EXAMPLES = `
  quorate bypass --for 30m --reason "INC-1234" --cluster eu/prod
  quorate bypass --for 1h --reason "INC-1234" -n eu   Every cluster of an inventory
  quorate bypass --for 1h --reason "INC-1234" -A      The whole fleet
  quorate bypass --end -A                             End every bypass now

Meanwhile the webhooks and plug-ins act as in shadow mode, and published limits are withdrawn.`;

export function define(command: Command): void {
  // No environment variable sets these: each bypass is a decision of its own.
  command
    .addOption(new Option("--for <duration>", "how long it lasts, at most 24h").argParser(parseDuration))
    .addOption(new Option("--reason <text>", 'why, for the audit log and "quorate why"'))
    .addOption(new Option("--end", "end it now").conflicts(["for", "reason"]))
    .addOption(allFlag());
  asClient(command, EXAMPLES).action((flags: BypassFlags) => {
    if (!flags.end && (flags.for === undefined || !flags.reason?.trim()))
      throw new Error("give --for and --reason to start a bypass, or --end to end one");
    const aim = flags.allNamespaces
      ? { cluster: "*", namespace: undefined }
      : { cluster: flags.cluster ?? (flags.namespace ? "*" : undefined) };
    return withClient({ ...flags, ...aim }, flags.end ? end : start);
  });
}

async function start(client: Quorate, flags: BypassFlags & Aimed): Promise<void> {
  const response = await client.startBypass({
    duration: durationFromMs(flags.for ?? 0),
    reason: flags.reason,
  });
  const until = response.bypass?.endTime && timestampDate(response.bypass.endTime).toISOString();
  await answer(flags.output, jsonOf(StartBypassResponseSchema, response), () => [
    `Enforcement is bypassed in ${place(flags.cluster)} until ${until?.replace(/\.\d+/, "") ?? ""}.`,
    `To end that sooner: ${suggest(flags, "bypass", "--end")}`,
  ]);
}

async function end(client: Quorate, flags: Aimed): Promise<void> {
  const response = await client.endBypass({});
  const { ended, others } = response;
  if (others.length > 0) exitWithNo();
  const stillOn = ({ cluster, remaining }: Bypass) =>
    `The bypass of ${place(cluster)} still covers it, for ${formatAge(remaining ? durationMs(remaining) : 0)}: ` +
    suggest({ ...flags, cluster }, "bypass", "--end");
  await answer(flags.output, jsonOf(EndBypassResponseSchema, response), () => [
    ...ended.map(({ cluster }) => `Ended the bypass of ${place(cluster)}.`),
    ...others.map(stillOn),
    ...(ended.length + others.length === 0 ? [`No bypass is in force for ${place(flags.cluster)}.`] : []),
  ]);
}

function place(scope: string): string {
  return scope === "*" ? "the whole fleet" : isClusterName(scope) ? `cluster ${quote(scope)}` : quote(scope);
}
