// `npm run generate:reference`: writes the two pages of the manual that are made from the code.
import { writeFileSync } from "node:fs";
import { chartValuesPage } from "./chart-values.js";
import { flagsPage } from "./flags.js";

writeFileSync(new URL("../../docs/cli.md", import.meta.url), await flagsPage());
writeFileSync(new URL("../../docs/chart-values.md", import.meta.url), chartValuesPage());
