// The URL says which page shows, and holds all of its filters.
import { useSyncExternalStore, type MouseEvent, type ReactNode } from "react";
import { FLEET } from "../../src/quota/counting/quota-ref.js";

export type PageName = "" | "quota" | "clusters" | "cluster" | "what-if" | "activity" | "report";

/** Empty values are left out of the URL. */
type Params = Readonly<Record<string, string>>;

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}

export function useUrl(): URL {
  return new URL(useSyncExternalStore(subscribe, () => location.href));
}

export function usePage(): string {
  return useUrl().pathname.split("/").at(-1) ?? "";
}

export function useParam(name: string): string {
  return useUrl().searchParams.get(name) ?? "";
}

export function hrefOf(page: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value !== "")).toString();
  return `./${page}${query && "?"}${query}`;
}

export function navigate(href: string | URL, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** A filter adds no step to the browser's history. */
export function setParam(name: string, value: string): void {
  const url = new URL(location.href);
  if (value === "") url.searchParams.delete(name);
  else url.searchParams.set(name, value);
  navigate(url, "replaceState");
}

interface LinkProps {
  readonly page: PageName;
  readonly params?: Params;
  readonly isCurrent?: boolean;
  readonly children: ReactNode;
}

export function Link({ page, params, isCurrent, children }: LinkProps) {
  const href = hrefOf(page, params);
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
    scrollTo(0, 0);
  }
  return (
    <a href={href} onClick={follow} aria-current={isCurrent ? "page" : undefined}>
      {children}
    </a>
  );
}

export function QuotaLink({ cluster, name }: { cluster: string; name: string }) {
  return (
    <Link page="quota" params={{ cluster, name }}>
      {name}
    </Link>
  );
}

/** It also takes the fleet, and a bypass's scope such as "eu/*", which have no page. */
export function ClusterLink({ name }: { name: string }) {
  if (name === FLEET) return "Fleet";
  if (name === "" || name.endsWith("*")) return name;
  return (
    <Link page="cluster" params={{ name }}>
      {name}
    </Link>
  );
}
