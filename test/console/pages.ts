import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Papa from "papaparse";
import { anAsk, GPU } from "../support/builders.js";
import { hasRows, panelOf, rowsIn, says } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { aFleetWithAPast, HOSTILE, VIEWS } from "./fleet.js";

export function describePages(open) {
  describe("on a fleet with a past", () => {
    let past;
    before(async () => (past = await aFleetWithAPast()));
    after(() => past?.stop());
    const view = (name, options) => open(past.url + VIEWS[name][0], options);

    it("says on the overview what is blocked, how full each quota is, and what the nodes cost", async () => {
      const page = await view("overview", { permissions: ["clipboard-read", "clipboard-write"] });
      await hasRows(panelOf(page, "Quotas"), [
        ["general", "eu/prod", "Nodes", "Full", "4", "2", "6"],
        ["gpus", "Fleet", GPU, "80%", "16", "0", "20"],
        ["budget", "Fleet", "Cost", "41%", "$41.20/h", "$0.40/h", "$100.00/h"],
        ["general", "eu/prod", "Memory", "37%", "64 GiB", "32 GiB", "256 GiB"],
        ["general", "us/prod", "CPU", "20%", "8", "0", "40"],
      ]);
      await says(page.getByRole("main"), /Blocked now 2 .*Full quotas 1 of 4.*Cost of the nodes \$41\.20\/h/);
      await says(panelOf(page, "What is in the way"), /Blocked eu\/prod: Quota "general" is full/);

      await page.getByRole("button", { name: "Copy" }).first().click();
      await page.getByRole("button", { name: "Copied" }).waitFor();
      assert.equal(
        await page.evaluate("navigator.clipboard.readText()"),
        "kubectl edit capacityquota general",
      );
    });

    it("keeps a filter in the URL", async () => {
      const page = await view("overview");
      await page.getByLabel("Quota or cluster").fill("us/");
      await page.reload();
      await hasRows(panelOf(page, "Quotas"), [["general", "us/prod"]], [0, 1]);
    });

    it("shows a quota's past, its refusals, its holders and its generations", async () => {
      const page = await view("quota");
      const history = panelOf(page, "Use over time");
      // Of the six hours, the cluster was not current for three quarters of one.
      await says(history, /Nodes Peak 6\. Full for 1 h 3\d min of 5 h 1\d min recorded\. 2 episodes/);
      await hasRows(
        history,
        [
          ["Refused", HOSTILE],
          ["Refused", "karpenter"],
        ],
        [1, 5],
      );
      await hasRows(
        panelOf(page, "by group"),
        [
          ["64 GiB", "4"],
          ["32 GiB", "2"],
        ],
        [1, 2],
      );
      const [rejected, enforced] = await rowsIn(panelOf(page, "Generations"));
      assert.match(
        rejected.join(" "),
        /^3 .*− limits memory=256Gi,nodes=6 .*\+ limits .*pods=9.*Invalid karpenter: .*pods/,
      );
      assert.match(
        enforced.join(" "),
        /^2 Enforced .*− limits .*nodes=4 .*\+ limits .*nodes=6 .*Valid karpenter/,
      );
    });

    it("draws a gap in history as a gap", async () => {
      const page = await view("quota");
      const chart = page.locator("figure", { hasText: "Nodes" });
      const area = chart.locator(".u-over");
      await area.waitFor();
      const showsAt = (hours, legend) =>
        eventually(async () => {
          const { width } = await area.boundingBox();
          await area.hover({ position: { x: (width * hours) / 6, y: 50 } });
          assert.match((await chart.locator(".u-legend").textContent()).replace(/^Time/, ""), legend);
        });
      await showsAt(2, /:\d\dMean4Peak4Limit4$/);
      await showsAt(3.9, /:\d\dMeanPeakLimit$/);
    });

    it("keeps a chart's legend readable when the theme changes", async () => {
      const page = await view("quota");
      const limit = page.locator("figure .u-marker").last();
      const colourOf = (element, property) =>
        element.evaluate((each, name) => globalThis.getComputedStyle(each)[name], property);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        assert.equal(await colourOf(limit, "borderTopColor"), await colourOf(page.locator("body"), "color"));
      }
    });

    it("shows who holds a FleetQuota's room, by cluster, share and group", async () => {
      const page = await view("fleet-quota");
      await hasRows(
        panelOf(page, "by cluster"),
        [
          ["us/prod", "12"],
          ["eu/prod", "4"],
          ["local", "0"],
          ["us/edge Unread", "0"],
        ],
        [0, 1],
      );
      await hasRows(panelOf(page, "by share"), [["inference", GPU, "", "4", "0", "4"]]);
      await says(
        panelOf(page, "by group"),
        /3 nodes of type gpu us\/prod – 12 1 node of type gpu eu\/prod inference 4/,
      );
    });

    it("lists the clusters, and leads to one by the keyboard alone", async () => {
      const page = await view("clusters");
      await hasRows(panelOf(page, "By name"), [
        ["eu/prod Frankfurt", "v1.34.1", "Healthy", "Current", "No webhooks", "general", "Full", "$10.80/h"],
        ["local", "–", "Unknown", "Current", "No webhooks", "gpus", "80%", "$0.00/h"],
        ["us/edge", "–", "Unhealthy", "Not watched", "No webhooks", "gpus", "80%", "–"],
        [`us/prod ${HOSTILE}`, "v1.33.4", "Healthy", "Current", "No webhooks", "gpus", "80%", "$30.40/h"],
      ]);
      for (const key of ["Tab", "e", "u", "/", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
      await says(page.getByRole("heading", { level: 1 }), /^eu\/prod$/);

      await hasRows(panelOf(page, "Nodes by type"), [
        ["small", "4 CPU, 16 GiB", "4", "0", "0", "$0.80/h"],
        ["gpu", `48 CPU, 312 GiB, 4 ${GPU}`, "1", "0", "0", "$10.00/h"],
      ]);
      await hasRows(panelOf(page, "Quotas over it"), [["general"], ["gpus"], ["budget"], ["general"]], [0]);
      await hasRows(
        panelOf(page, "Open reservations"),
        [["launch", `${HOSTILE} (web)`, "2 small"]],
        [0, 1, 2],
      );
      await hasRows(panelOf(page, "Machine groups"), [
        ["workers", "MachineDeployment", "8 CPU, 32 GiB", "0", "0", "0"],
      ]);
      await page.goBack();
      await hasRows(panelOf(page, "By name"), [["eu/prod Frankfurt"]], [0]);
    });

    it("says where nodes would fit, at what cost, and why not elsewhere", async () => {
      const page = await open(`${past.url}what-if`);
      await page.getByLabel("How many").fill("3");
      await page.getByLabel("Instance type").fill("small");
      await page.keyboard.press("Enter");
      await hasRows(
        panelOf(page, "Where they fit"),
        [
          ["292", "$0.60/h"],
          ["8", "$0.60/h"],
        ],
        [2, 3],
      );
      await says(
        panelOf(page, "Where they do not"),
        /eu\/prod quota "general" allows 6 nodes: 0 left, 3 asked for/,
      );

      await page.getByLabel("Size").fill("cpu=lots");
      await page.keyboard.press("Enter");
      await says(page.getByRole("alert"), /Not understood .*"lots" is not a quantity/);
    });

    it("says what a pasted quota would do, and changes nothing", async () => {
      const page = await view("what-if-quota");
      const { cursor } = past.fleet.ledger.state;
      await says(
        panelOf(page, "gpus would change"),
        /− limits nvidia.com\/gpu=20 .*\+ limits nvidia.com\/gpu=8 .*Over 16 0 8/,
      );

      const paste = async (text) => {
        await page.getByLabel("as YAML").fill(text);
        await page.getByRole("button", { name: "What would it do?" }).click();
      };
      await page.getByLabel("The cluster of").selectOption("us/prod");
      await paste(
        "\ufeffkind: CapacityQuota\r\nmetadata: {name: general}\r\nspec: {limits: {resources: {pods: 1}}}\r\n",
      );
      await says(
        panelOf(page, "general would be rejected"),
        /Invalid karpenter.*Generation 1 would stay enforced/,
      );
      await paste("kind: CapacityQuota\nmetadata: {name: general}\nspec: {limit: {}}");
      await says(page.getByRole("alert"), /"limit" is unknown/);
      await paste("kind: [");
      await says(page.getByRole("alert"), /Not understood .*\(1:8\)|\(2:1\)/);
      assert.equal(past.fleet.ledger.state.cursor, cursor);
    });

    it("gives the report and showback, also as CSV", async () => {
      const page = await view("report");
      const limits = panelOf(page, "Limits and refusals");
      await says(limits, /general eu\/prod Nodes 6 6 [\d.]+ 1 h 3\d min 2 0 9 5 h 1\d min/);
      const showback = panelOf(page, "Who used the room");
      await showback.getByLabel("By").selectOption("team");
      await says(showback, /training 18 864 5,616 72 \$180\.00/);

      const [download] = await Promise.all([
        page.waitForEvent("download"),
        showback.getByRole("button").click(),
      ]);
      const { data } = Papa.parse(readFileSync(await download.path(), "utf8").trim(), { header: true });
      const { node_hours, cost_USD } = data.find(({ team }) => team === "training");
      assert.deepEqual([node_hours, cost_USD], ["18", "180"]);
    });

    it("says so of a quota, a cluster or a page that is not there", async () => {
      const page = await open(`${past.url}quota?cluster=local&name=none`);
      await says(page.getByRole("alert").first(), /Not found there is no quota "none"/);
      await page.goto(`${past.url}cluster?name=us/edge`);
      await says(panelOf(page, "Nodes by type"), /Not available/);
      await page.goto(`${past.url}constructor`);
      await says(page.getByRole("main"), /There is no such page/);
    });

    it("filters what is happening and what happened by cluster, quota and kind", async () => {
      const page = await view("activity");
      const [now, history] = [panelOf(page, "Happening now"), panelOf(page, "History")];
      await says(page.getByRole("status"), /Live/);
      await past.us.reserve(anAsk(2, past.of("gpu", "training")), { autoscaler: "trainer" });
      await past.us.reserve(anAsk(1, past.of("small", "web")));
      await hasRows(
        now,
        [
          ["Added reservation", "us/prod"],
          ["Denied", "us/prod"],
        ],
        [1, 2],
      );

      await page.getByLabel("Kind").selectOption("Refusals");
      await hasRows(now, [["Denied"]], [1]);
      await hasRows(
        history,
        [
          ["Refused", "eu/prod"],
          ["Refused", "eu/prod"],
        ],
        [1, 2],
      );
      await page.getByLabel("Quota's name").fill("gpus");
      await says(history, /Nothing of the kind/);
      await hasRows(now, [["Denied"]], [1]);
      await page.getByLabel(/^Cluster/).selectOption("eu/prod");
      await says(now, /No such change/);
      await eventually(() =>
        assert.equal(new URL(page.url()).search, "?kind=refusals&quota=gpus&cluster=eu%2Fprod"),
      );
    });
  });
}
