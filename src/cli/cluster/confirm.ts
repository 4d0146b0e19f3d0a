import { createInterface } from "node:readline";
import { remark } from "../output/terminal.js";

/** Asks the person at the terminal. Anything but a yes, the end of input included, is a no. */
export async function consents(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new Error("there is no terminal to ask on; pass --yes to go ahead");
  await remark(`${question} [y/N]`);
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    return false;
  } finally {
    lines.close();
  }
}
