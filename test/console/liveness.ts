// Against the built program.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { anAsk, TYPE } from "../support/builders.js";
import { hasRows, panelOf, says } from "../support/browser.js";
import { startDemo } from "../support/demo.js";
import { scratchFolder } from "../support/folder.js";
import { freePorts } from "../support/ports.js";
import { serve } from "../support/service.js";
import { tcpProxy } from "../support/tcp-proxy.js";
import { assertSoundInEveryLook } from "./looks.js";

const ASSETS = fileURLToPath(new URL("../../dist/ui/assets/", import.meta.url));

export function describeLiveness(open) {
  describe("on the built service", () => {
    const folder = scratchFolder();
    const parts = [];
    const kept = (part) => (parts.push(part), part);
    afterEach(() => Promise.all(parts.splice(0).map((part) => part.stop())));

    const asks = [anAsk(2, { labels: { [TYPE]: "c5.large" }, capacity: {} })];
    const reserve = ({ capacity }) =>
      capacity.reserve({ cluster: "local", id: "live", autoscaler: "test", asks });
    const showsReserved = (page, count) => hasRows(panelOf(page, "Quotas"), [["4", count, "10"]], [4, 5, 6]);

    it("is where / leads, under a strict policy, with under 300 KB of scripts", async () => {
      const service = kept(await serve());
      const root = `http://${service.addresses.http}`;
      const { url, headers } = await fetch(root);
      assert.equal(url, `${root}/ui/`);
      assert.match(headers.get("content-security-policy"), /^default-src 'none'; script-src 'self';/);
      assert.doesNotMatch(headers.get("content-security-policy"), /unsafe/);
      for (const path of ["/ui/assets/none.js", "/ui/assets/..%2f..%2f..%2fpackage.json", "/ui/a/b"])
        assert.equal((await fetch(root + path)).status, 404, path);

      const scripts = readdirSync(ASSETS).filter((name) => name.endsWith(".js"));
      const sent = await fetch(`${root}/ui/assets/${scripts[0]}`);
      assert.equal(sent.headers.get("content-encoding"), "gzip");
      assert.ok(scripts.reduce((sum, name) => sum + statSync(`${ASSETS}${name}.gz`).size, 0) < 300_000);
    });

    it("shows a grant without a reload, and rides out a restart", async () => {
      const [port] = await freePorts(1);
      const start = async () => kept(await serve(["--http-listen", `127.0.0.1:${port}`]));
      const first = await start();
      const page = await open(`http://127.0.0.1:${port}/ui/?find=c5-large`);
      await page.evaluate("window.isFirstLoad = true");
      await showsReserved(page, "0");
      await reserve(first);
      await showsReserved(page, "2");

      await first.stop();
      await says(page.getByRole("status"), /Disconnected/);
      await says(
        page.getByRole("alert").first(),
        /Not live\. All on this page is from \w+ \d+, \d\d:\d\d:\d\d or before/,
      );
      await assertSoundInEveryLook(page, "disconnected");

      // Without Redis, the new one has another ledger, and has forgotten the grant.
      const second = await start();
      await says(page.getByRole("status"), /Live/);
      await showsReserved(page, "0");
      await reserve(second);
      await showsReserved(page, "2");
      assert.equal(await page.evaluate("window.isFirstLoad"), true);
    });

    it("does not take a silent connection for a live one", async () => {
      const service = kept(await serve());
      const proxy = kept(await tcpProxy(service.addresses.http));
      const page = await open(`http://${proxy.address}/ui/?find=c5-large`);
      await showsReserved(page, "0");
      proxy.pause();
      await reserve(service);
      await says(page.getByRole("alert").first(), /Not live.*has gone silent/);
      proxy.cut();
      await showsReserved(page, "2");
    });

    it("marks an answer that could not be read again", async () => {
      const service = kept(await serve());
      const page = await open(`http://${service.addresses.http}/ui/`);
      const findings = panelOf(page, "What is in the way");
      await says(findings, /us\/edge/);
      await page.route("**/Explain", (route) => route.abort());
      await reserve(service);
      await says(findings, /Not live This is from .*us\/edge/);
      await page.unroute("**/Explain");
      await says(findings, /^(?!.*Not live).*us\/edge/);
    });

    it("says that an empty service is empty", async () => {
      const service = kept(await serve(["--manifests", folder.path()]));
      const page = await open(`http://${service.addresses.http}/`);
      await says(page.getByRole("main"), /no price list.*Nothing stands in the way.*No quota is enforced/);
      await assertSoundInEveryLook(page, "empty");
    });

    it("has a demo that is marked as simulated, in which refusals come", async () => {
      const page = await open(kept(await startDemo()).url);
      await page.getByText("Blocked", { exact: true }).first().waitFor({ timeout: 90_000 });
      await says(page.getByRole("main"), /^Simulated\..*gpus Fleet/);
    });
  });
}
