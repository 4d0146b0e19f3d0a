import type { Command } from "commander";
import { QuorateError } from "../../../clients/typescript/index.js";
import { VERSION } from "../../runtime/package.js";
import { flag } from "../flags/parsers.js";
import { answer } from "../output/data.js";
import { print } from "../output/terminal.js";
import { asClient, withClient, type ClientFlags } from "../session.js";

const EXAMPLES = `
  quorate version --context hub
  quorate version --client`;

/** It has no way to say its version. */
const FIRST_RELEASE = "0.1.0 (the first release)";

export function define(command: Command): void {
  command.addOption(flag("--client", "only this program's version; needs no service"));
  asClient(command, EXAMPLES).action(version);
}

async function version(flags: ClientFlags & { readonly client?: boolean }): Promise<void> {
  // First, so that it is there even if the service is not.
  if (flags.output === "table") await print([`Client Version: ${VERSION}`]);
  if (flags.client) return answer(flags.output, { clientVersion: VERSION }, () => []);
  await withClient({ ...flags, cluster: "" }, async (client) => {
    const serverVersion = await client.getServerInfo({}).then(
      (info) => info.version,
      async (error: unknown) => {
        if (!(error instanceof QuorateError) || error.code !== "UNIMPLEMENTED") throw error;
        // Any other gRPC server fails this too.
        await client.getInventory();
        return FIRST_RELEASE;
      },
    );
    await answer(flags.output, { clientVersion: VERSION, serverVersion }, () => [
      `Server Version: ${serverVersion}`,
    ]);
  });
}
