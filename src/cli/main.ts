#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf } from "../model/refusal.js";
import { printable } from "../model/text.js";
import { addServe } from "./serve/command.js";
import { VERSION } from "./package.js";

const program = new Command("quorate")
  .description("One capacity quota, shared by every autoscaler in a Kubernetes fleet.")
  .version(VERSION)
  .exitOverride();
addServe(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) console.error(`error: ${printable(messageOf(error))}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
