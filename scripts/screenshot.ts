// `npm run screenshot`: makes the README's picture of the console, from the demo.
import { setTimeout } from "node:timers/promises";
import { launchBrowser } from "../test/support/browser.js";
import { startDemo } from "../test/support/demo.js";

const [demo, browser] = await Promise.all([startDemo(), launchBrowser()]);
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.goto(demo.url);
  await page.getByText("Blocked", { exact: true }).first().waitFor({ timeout: 60_000 });
  // By then most nodes have booted, and some are still to come.
  await setTimeout(20_000);
  await page.reload();
  await page.getByText("Raise the limit").first().waitFor();
  await page.getByRole("table").waitFor();
  await page.screenshot({ path: "docs/console.png" });
} finally {
  await Promise.all([browser.close(), demo.stop()]);
}
