// The frame around every page, and the session that they share.
import { useEffect, useMemo, useState, type ComponentType } from "react";
import { connectTo } from "./api/api.js";
import { Feed } from "./api/feed.js";
import { SessionContext, useFeed } from "./api/session.js";
import icon from "./icon.svg";
import { Link, usePage, type PageName } from "./location.js";
import { Activity } from "./pages/activity.js";
import { ClusterPage } from "./pages/cluster.js";
import { Clusters } from "./pages/clusters.js";
import { Overview } from "./pages/overview.js";
import { QuotaPage } from "./pages/quota.js";
import { Report } from "./pages/report.js";
import { SignIn } from "./pages/sign-in.js";
import { WhatIf } from "./pages/what-if.js";
import { ConnectionBadge, Notices } from "./parts/connection.js";
import { Page } from "./parts/page.js";

const TABS = [
  ["", "Overview"],
  ["clusters", "Clusters"],
  ["what-if", "What if"],
  ["activity", "Activity"],
  ["report", "Report"],
] as const;

const PAGES: Record<PageName, { readonly tab: PageName; readonly Content: ComponentType }> = {
  "": { tab: "", Content: Overview },
  quota: { tab: "", Content: QuotaPage },
  clusters: { tab: "clusters", Content: Clusters },
  cluster: { tab: "clusters", Content: ClusterPage },
  "what-if": { tab: "what-if", Content: WhatIf },
  activity: { tab: "activity", Content: Activity },
  report: { tab: "report", Content: Report },
};

export function App() {
  // The token is only ever here, so a reload forgets it. Each try gets an object, and so a session, of its own.
  const [signIn, setSignIn] = useState<{ readonly token: string }>();
  const session = useMemo(() => {
    const api = connectTo(signIn?.token);
    return { api, feed: new Feed(api) };
  }, [signIn]);
  useEffect(() => session.feed.start(), [session]);

  return (
    <SessionContext value={session}>
      <Frame hasToken={signIn !== undefined} onToken={(token) => setSignIn(token ? { token } : undefined)} />
    </SessionContext>
  );
}

function Frame({ hasToken, onToken }: { hasToken: boolean; onToken: (token?: string) => void }) {
  const { connection } = useFeed();
  const name = usePage();
  const page = Object.hasOwn(PAGES, name) ? PAGES[name as PageName] : undefined;
  const Content = page?.Content ?? NotFound;
  // The frame follows the feed. A page says for itself what it follows.
  const content = useMemo(() => <Content />, [Content]);

  return (
    <>
      <header className="top">
        <button className="skip" onClick={() => document.querySelector("h1")?.focus()}>
          Skip to the content
        </button>
        <span className="brand">
          <img src={icon} alt="" width="22" height="22" /> Quorate
        </span>
        <nav aria-label="Pages">
          {TABS.map(([tab, title]) => (
            <Link key={tab} page={tab} isCurrent={page?.tab === tab}>
              {title}
            </Link>
          ))}
        </nav>
        <span className="session">
          <ConnectionBadge />
          {hasToken && connection.state !== "refused" && <button onClick={() => onToken()}>Sign out</button>}
        </span>
      </header>
      <main className={connection.state === "lost" ? "outdated" : undefined}>
        {connection.state === "refused" ? (
          <SignIn error={connection.error} hasToken={hasToken} onToken={onToken} />
        ) : (
          <>
            <Notices />
            {content}
          </>
        )}
      </main>
    </>
  );
}

function NotFound() {
  return (
    <Page title="There is no such page">
      <p>
        Go to the <Link page="">overview</Link>.
      </p>
    </Page>
  );
}
