// Calls the service that served this page.
import { createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { CapacityService, FeedService, HistoryService, InventoryService, QuotaService } from "./schema.js";

export type Api = ReturnType<typeof connectTo>;

/** Without a token, a proxy in front may add one. */
export function connectTo(token: string | undefined) {
  const withToken: Interceptor = (next) => (request) => {
    if (token !== undefined) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  const transport = createConnectTransport({
    baseUrl: new URL("..", location.href).href,
    useBinaryFormat: true,
    interceptors: [withToken],
  });
  return {
    capacity: createClient(CapacityService, transport),
    feed: createClient(FeedService, transport),
    history: createClient(HistoryService, transport),
    inventory: createClient(InventoryService, transport),
    quotas: createClient(QuotaService, transport),
  };
}

export interface Listing<Page, Item> {
  readonly firstPage: Page;
  readonly items: readonly Item[];
  /** False if there are more than were asked for. */
  readonly isWhole: boolean;
}

/** Reads pages until it has `most` items. */
export async function listAll<Page extends { readonly nextPageToken: string }, Item>(
  call: (page: { pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => readonly Item[],
  most = Infinity,
): Promise<Listing<Page, Item>> {
  const firstPage = await call({ pageToken: "" });
  const items = [...itemsOf(firstPage)];
  let page = firstPage;
  while (page.nextPageToken !== "" && items.length < most) {
    page = await call({ pageToken: page.nextPageToken });
    items.push(...itemsOf(page));
  }
  return { firstPage, items, isWhole: page.nextPageToken === "" };
}
