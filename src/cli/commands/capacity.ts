import { randomUUID } from "node:crypto";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import {
  CheckCapacityResponseSchema,
  ReleaseReservationResponseSchema,
  ReservationState,
  ReserveResponseSchema,
  type Allowance,
  type Quorate,
  type ReserveResponse,
} from "../../../clients/typescript/index.js";
import { askOf, withAskFlags, type AskFlags } from "../flags/ask.js";
import { LIMITS } from "../../model/limits.js";
import { durationUpTo, flag, parseCount, parseList } from "../flags/parsers.js";
import { answer, jsonOf } from "../output/data.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { causesOf, counted, expiry, word } from "../../phrases/words.js";
import { asClient, exitWithNo, withClient, type ClientFlags } from "../session.js";

interface ReserveFlags extends ClientFlags, AskFlags {
  readonly id?: string;
  readonly autoscaler: string;
  readonly group?: string;
  readonly ttl?: number;
  readonly claimable?: boolean;
  readonly dryRun?: boolean;
}

const CHECK_EXAMPLES = `
  quorate check --count 4 --like general-1
  quorate check --count 100 --min-count 1 -l pool=gpu --capacity cpu=48,nvidia.com/gpu=4   How many fit?

Exits with 1 if they do not fit.`;

const RESERVE_EXAMPLES = `
  quorate reserve --count 4 --like general-1
  quorate reserve --id launch-day --count 2 -l pool=gpu --capacity nvidia.com/gpu=4 --ttl 2h --claimable

Exits with 1 if it is denied.`;

const RELEASE_EXAMPLES = `
  quorate release launch-day
  quorate release launch-day --keep-open 1`;

export function define(command: Command): void {
  if (command.name() === "check") defineCheck(command);
  else if (command.name() === "reserve") defineReserve(command);
  else defineRelease(command);
}

function defineCheck(command: Command): void {
  asClient(withAskFlags(command), CHECK_EXAMPLES).action((flags: ClientFlags & AskFlags) =>
    withClient(flags, check),
  );
}

function defineReserve(command: Command): void {
  withAskFlags(command)
    .addOption(
      flag("--id <id>", "the reservation's id, which makes the command safe to repeat (default: a new one)"),
    )
    .addOption(flag("--autoscaler <name>", "who is asking").default("quorate-cli"))
    .addOption(flag("--group <name>", "the pool or job that it is for"))
    .addOption(
      flag("--ttl <duration>", "how long unfilled slots are held, up to 24h (default: 20m)").argParser(
        durationUpTo(LIMITS.ttl),
      ),
    )
    .addOption(flag("--claimable", "let autoscalers take the slots over"))
    .addOption(flag("--dry-run", "decide, and record a denial, but hold nothing"));
  asClient(command, RESERVE_EXAMPLES).action((flags: ReserveFlags) => withClient(flags, reserve));
}

function defineRelease(command: Command): void {
  command
    .argument("<id>")
    .addOption(
      flag("--keep-open <counts>", "for each ask, the most slots to leave open").argParser((text) =>
        parseList(text).map(parseCount),
      ),
    );
  asClient(command, RELEASE_EXAMPLES).action((id: string, flags: ClientFlags & { keepOpen?: number[] }) =>
    withClient(flags, (client) => release(client, id, flags)),
  );
}

async function check(client: Quorate, flags: ClientFlags & AskFlags): Promise<void> {
  const response = await client.checkCapacity({ asks: [await askOf(client, flags)] });
  const count = response.allowances[0]?.count ?? 0;
  if (count === 0) exitWithNo();
  const wanted = counted(flags.count, "node");
  await answer(flags.output, jsonOf(CheckCapacityResponseSchema, response), () => [
    count > 0
      ? styled("green", `There is room for ${count} of ${wanted}.`)
      : styled("red", `There is no room for ${wanted}.`),
    ...causeLines(response.allowances),
  ]);
}

async function reserve(client: Quorate, flags: ReserveFlags): Promise<void> {
  const { id = `cli-${randomUUID().slice(0, 8)}`, autoscaler, group, claimable, dryRun } = flags;
  const ttl = flags.ttl === undefined ? undefined : durationFromMs(flags.ttl);
  const response = await client.reserve({
    id,
    autoscaler,
    group,
    claimable,
    dryRun,
    ttl,
    asks: [await askOf(client, flags)],
  });
  if (!response.granted) exitWithNo();
  await answer(flags.output, jsonOf(ReserveResponseSchema, response), () => [
    styled(response.granted ? "green" : "red", outcome(response, flags.count)),
    ...causeLines(response.allowances),
  ]);
}

function outcome({ granted, allowances, reservation }: ReserveResponse, asked: number): string {
  const nodes = `${allowances[0]?.count ?? 0} of ${counted(asked, "node")}`;
  if (!reservation)
    return granted ? `Would reserve ${nodes}.` : `Denied: there is no room for ${counted(asked, "node")}.`;
  const { id, state, expireTime } = reservation;
  const stateWord = word(ReservationState, state).toLowerCase();
  if (!granted) return `Not granted: reservation "${id}" is ${stateWord}. Reserve again with another id.`;
  return `Reserved ${nodes} as "${id}", ${state === ReservationState.OPEN ? `expiring ${expiry(expireTime)}` : stateWord}.`;
}

function causeLines(allowances: readonly Allowance[]): Line[] {
  return indented(allowances.flatMap(causesOf));
}

async function release(
  client: Quorate,
  id: string,
  { keepOpen, output }: ClientFlags & { keepOpen?: number[] },
): Promise<void> {
  const response = await client.releaseReservation({ id, keepOpen });
  const { state = ReservationState.UNSPECIFIED, slots = [] } = response.reservation ?? {};
  const open = slots.reduce((sum, each) => sum + each.open, 0);
  const standing =
    open > 0 ? `keeps ${counted(open, "slot")} open` : `is ${word(ReservationState, state).toLowerCase()}`;
  await answer(output, jsonOf(ReleaseReservationResponseSchema, response), () => [
    `Reservation "${id}" ${standing}.`,
  ]);
}
