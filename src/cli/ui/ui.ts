// Opens the console of a service in a cluster.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { cannotListen } from "../../runtime/listener.js";
import type { KubeconfigFlags } from "../flags/kubeconfig.js";
import type { TrustFlags } from "../flags/tls.js";
import { print } from "../output/terminal.js";
import { withTunnel } from "../tunnel/tunnel.js";
import { readingProxy } from "./proxy.js";

export interface UiFlags extends KubeconfigFlags, TrustFlags {
  readonly port: number;
  readonly open: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

export function ui(flags: UiFlags): Promise<void> {
  return withTunnel(flags, "https", async (tunnel) => {
    const proxy = readingProxy(tunnel);
    await once(proxy.listen(flags.port, "127.0.0.1"), "listening").catch(cannotListen("--port"));
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/ui/`;
    await print([`The console is at ${url}`, "Ctrl-C stops it."]);
    // Without a browser, the address above will do.
    if (flags.open)
      spawn(OPENERS[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true })
        .on("error", () => undefined)
        .unref();
    await once(proxy, "close");
  });
}
