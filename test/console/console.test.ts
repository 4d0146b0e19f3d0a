// One file for mocha, so that parallel workers do not each install and start a browser.
import { aBrowser } from "../support/browser.js";
import { describeAccess } from "./access.js";
import { describeLiveness } from "./liveness.js";
import { describeLooks } from "./looks.js";
import { describePages } from "./pages.js";

describe("the console, in Chromium", () => {
  const open = aBrowser();
  describePages(open);
  describeLooks(open);
  describeLiveness(open);
  describeAccess(open);
});
