#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf } from "../model/refusal.js";
import { addCapacity } from "./commands/capacity.js";
import { addCluster } from "./commands/cluster.js";
import { addDescribe } from "./commands/describe.js";
import { addEligible } from "./commands/eligible.js";
import { addExpander } from "./commands/expander.js";
import { addGet } from "./commands/get.js";
import { addProxy } from "./commands/proxy.js";
import { addInstanceTypes } from "./commands/instance-types.js";
import { addUnpublish } from "./commands/unpublish.js";
import { addValidate } from "./commands/validate.js";
import { addValidator } from "./commands/validator.js";
import { addWatch } from "./commands/watch.js";
import { addWebhookUrl } from "./commands/webhook-url.js";
import { addWhy } from "./commands/why.js";
import { print, remark } from "./output/terminal.js";
import { VERSION } from "./package.js";
import { addServe } from "./commands/serve.js";

const EXAMPLES = `
Examples:
  quorate serve        Run the service on the example fleet
  quorate get quotas   How full each quota is
  quorate why          Why the cluster is not growing
  quorate eligible     Which clusters can take work

Commands exit with 1 for a "no", and with 2 for a wrong call or a failure.`;

const linesOf = (text: string) => text.trimEnd().split("\n");

const program = new Command("quorate")
  .description("One capacity quota, shared by every autoscaler in a Kubernetes fleet.")
  .version(VERSION)
  .addHelpText("after", EXAMPLES)
  .configureOutput({
    writeOut: (text) => void print(linesOf(text)),
    writeErr: (text) => void remark(...linesOf(text)),
  })
  .exitOverride();
for (const add of [
  addServe,
  addGet,
  addDescribe,
  addWhy,
  addValidate,
  addValidator,
  addCapacity,
  addEligible,
  addWatch,
  addCluster,
  addInstanceTypes,
  addExpander,
  addProxy,
  addWebhookUrl,
  addUnpublish,
])
  add(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) await remark(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
