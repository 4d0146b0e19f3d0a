// Tokens and rights are those of a real API server.
import assert from "node:assert/strict";
import { HubAuthority } from "../../src/apiserver/authority.js";
import { KubeClient } from "../../src/apiserver/client.js";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { anAccount, mayDo } from "../support/accounts.js";
import { hasRows, panelOf, says } from "../support/browser.js";
import { aNamespace } from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { needs } from "../support/programs.js";
import { aFleetWithAPast } from "./fleet.js";
import { assertSoundInEveryLook } from "./looks.js";

export function describeAccess(open) {
  describe("with access control", () => {
    needs(...KUBE_PROGRAMS);
    const stopping = new AbortController();
    let kube, past, tenant, stranger;
    before(async () => {
      kube = await startKube({ crds: [] });
      await kube.apply(aNamespace("eu"));
      tenant = await anAccount(kube, "tenant", { eu: [mayDo("list", "inventories")] });
      stranger = await anAccount(kube, "stranger");
      const client = new KubeClient(loadKubeConfig({ file: kube.kubeconfig }), 10_000, stopping.signal);
      past = await aFleetWithAPast({ access: { authority: new HubAuthority(client) } });
    });
    after(async () => {
      stopping.abort();
      await Promise.all([past?.stop(), kube?.stop()]);
    });

    async function signIn(page, token) {
      await page.getByLabel("Token", { exact: true }).fill(token);
      await page.keyboard.press("Enter");
    }

    it("signs a tenant in, shows only its inventory, and keeps its token nowhere", async () => {
      const page = await open(past.url);
      const urls = [];
      page.on("request", (request) => urls.push(request.url()));
      await signIn(page, ` ${tenant.token} `);
      await hasRows(panelOf(page, "Quotas"), [["eu/prod"], ["Fleet"], ["Fleet"], ["eu/prod"]], [1]);

      for (const [tab, drawn] of Object.entries({
        Clusters: /No webhooks/,
        Activity: /Refused/,
        Report: /Node-hours/,
      })) {
        await page.getByRole("link", { name: tab, exact: true }).click();
        await says(page.getByRole("main"), drawn);
        assert.doesNotMatch(await page.content(), /us\/|"local"|>local</);
      }
      await page.evaluate(
        `history.pushState(null, "", "cluster?name=us/prod"); dispatchEvent(new Event("popstate"))`,
      );
      await says(page.getByRole("alert"), /Forbidden .*"us"/);

      const stored = [
        await page.context().storageState({ indexedDB: true }),
        await page.evaluate("({ ...sessionStorage })"),
      ];
      assert.deepEqual(stored, [{ cookies: [], origins: [] }, {}]);
      assert.ok(urls.length > 0 && ![...urls, page.url()].some((url) => url.includes(tenant.token)));
      await page.getByRole("button", { name: "Sign out" }).click();
      await says(page.getByRole("main"), /^Sign in/);
    });

    it("says why a token gets nowhere", async () => {
      const page = await open(past.url);
      await signIn(page, "made-up");
      await says(page.getByRole("alert"), /Not accepted/);
      await signIn(page, stranger.token);
      await says(page.getByRole("alert"), /Forbidden .*stranger/);
      await assertSoundInEveryLook(page, "sign-in");
    });

    it("asks for no token if a proxy adds one", async () => {
      const page = await open(`${past.url}clusters`, {
        extraHTTPHeaders: { authorization: `Bearer ${tenant.token}` },
      });
      await hasRows(panelOf(page, "By name"), [["eu/prod Frankfurt"]], [0]);
    });
  });
}
