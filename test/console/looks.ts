// SCREENSHOTS names a folder that gets a picture of every page, in both themes and at both widths.
import assert from "node:assert/strict";
import { join } from "node:path";
import { accessibilityFaults, says } from "../support/browser.js";
import { aFleetWithAPast, VIEWS } from "./fleet.js";

const WIDTHS = { desktop: 1280, phone: 375 };

export async function assertSoundInEveryLook(page, name) {
  for (const [screen, width] of Object.entries(WIDTHS)) {
    for (const colorScheme of ["light", "dark"]) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      const look = `${name}-${screen}-${colorScheme}`;
      assert.deepEqual(await accessibilityFaults(page), [], look);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${look}.png`), fullPage: true });
      assert.equal(
        await page.evaluate("document.documentElement.scrollWidth"),
        width,
        `${look} scrolls sideways`,
      );
    }
  }
}

export function describeLooks(open) {
  describe("in light and dark, on a desktop and a phone", () => {
    let past;
    before(async () => (past = await aFleetWithAPast()));
    after(() => past?.stop());

    for (const [name, [path, drawn]] of Object.entries(VIEWS)) {
      it(`has no fault that axe finds in ${name}, and fits the width`, async () => {
        const page = await open(past.url + path);
        await says(page.getByRole("main"), drawn);
        await assertSoundInEveryLook(page, name);
      });
    }
  });
}
