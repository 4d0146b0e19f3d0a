import { Link, useParam } from "../location.js";
import { Page } from "../parts/page.js";
import { WhatIfNodes } from "./what-if-nodes.js";
import { WhatIfQuota } from "./what-if-quota.js";

export function WhatIf() {
  const isOfQuota = useParam("of") === "quota";
  const tabs = (
    <nav className="switch" aria-label="Question">
      <Link page="what-if" isCurrent={!isOfQuota}>
        I add nodes
      </Link>
      <Link page="what-if" params={{ of: "quota" }} isCurrent={isOfQuota}>
        I apply a quota
      </Link>
    </nav>
  );
  return (
    <Page title="What if" about="Nothing is reserved or applied here." tools={tabs}>
      {isOfQuota ? <WhatIfQuota /> : <WhatIfNodes />}
    </Page>
  );
}
