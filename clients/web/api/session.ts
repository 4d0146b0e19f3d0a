import { createContext, use, useSyncExternalStore } from "react";
import type { Api } from "./api.js";
import type { Feed } from "./feed.js";

export interface Session {
  readonly api: Api;
  readonly feed: Feed;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return use(SessionContext) as Session;
}

/** Draws the component again as the feed moves on. */
export function useFeed(): Feed {
  const { feed } = useSession();
  useSyncExternalStore(feed.subscribe, feed.version);
  return feed;
}
