// What all reads share: `at_least`, and pages.
import {
  create,
  toBinary,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import * as z from "zod";
import { formatCursor, parseCursor } from "../ledger/cursor.js";
import type { Replica } from "../ledger/replica.js";
import type { State } from "../ledger/state.js";
import { LIMITS, MIB, requireAtMost } from "../model/limits.js";
import type { Index, Key, Table } from "../model/records.js";
import { invalid } from "../model/refusal.js";
import { LOCAL } from "../model/scope.js";
import { atOnce, type Work } from "../model/work.js";
import {
  clusterNamed,
  getCluster,
  isRead,
  requireLoaded,
  type ClusterId,
} from "../quota/clusters/clusters.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { inSlices } from "../runtime/slices.js";
import type { Call } from "./handler.js";
import { parseClusterName, parseNotNegative } from "./wire/fields.js";

const DEFAULT_PAGE_SIZE = 500;
/** Clients take 4 MiB unless told otherwise. */
export const PAGE_BYTES = 3 * MIB;

export function stateFor(replica: Replica, { atLeast }: { atLeast: string }): Promise<State> {
  return atLeast === "" ? Promise.resolve(replica.state) : replica.reach(parseCursor(atLeast, "at_least"));
}

export function parseSize(field: string, size: number): number {
  requireAtMost(field, parseNotNegative(field, size), LIMITS.pageSize, "items");
  return size || DEFAULT_PAGE_SIZE;
}

export interface PageRequest {
  readonly $typeName: string;
  readonly pageSize: number;
  readonly pageToken: string;
  readonly atLeast: string;
}

const Token = z.tuple([z.string(), z.string(), z.array(z.string()).min(1)]);

/** One page of a list. Each reads the present state, and carries the first page's cursor. */
export class Page {
  private constructor(
    readonly state: State,
    /** The key of the last record on the page before. */
    readonly after: Key | undefined,
    private readonly list: string,
    private readonly cursor: string,
    readonly size: number,
  ) {}

  /** `filter` is whatever else must stay the same from page to page. */
  static async open(replica: Replica, request: PageRequest, filter: string): Promise<Page> {
    const size = parseSize("page_size", request.pageSize);
    const list = `${request.$typeName} ${filter}`;
    const state = await stateFor(replica, request);
    if (request.pageToken === "") return new Page(state, undefined, list, formatCursor(state.cursor), size);

    const [ofList, cursor = "", after] = decodeToken(request.pageToken) ?? [];
    if (ofList !== list)
      throw invalid("page_token", "is not from this list; pass next_page_token as it came");
    return new Page(await replica.reach(parseCursor(cursor, "page_token")), after, list, cursor, size);
  }

  /** For an index, `prefix` must be one of its keys, whole. */
  fill<V, D extends DescMessage>(from: Table<V> | Index<V>, prefix: Key, schema: D, show: Show<V, D>) {
    return atOnce(this.filling(from, prefix, schema, show));
  }

  /** The same in steps, for records that are slow to show. */
  *filling<V, D extends DescMessage>(from: Table<V> | Index<V>, prefix: Key, schema: D, show: Show<V, D>) {
    const records = this.state.scan(from, prefix, this.after);
    const { items, cutAfter } = yield* takingSome(records, this.size, schema, show);
    const key = cutAfter && ("table" in from ? [...prefix, ...from.table.key(cutAfter)] : from.key(cutAfter));
    return { items, ...this.endingAt(key) };
  }

  /** The rest of an answer. `key` is the next page's `after`, if there is a next page. */
  endingAt(key: Key | undefined) {
    const token = key && JSON.stringify([this.list, this.cursor, key]);
    return { cursor: this.cursor, nextPageToken: token ? Buffer.from(token).toString("base64url") : "" };
  }
}

/** Gives nothing for a record that the list leaves out. */
type Show<V, D extends DescMessage> = (record: V) => MessageInitShape<D> | undefined;

/** As many as one answer can carry, and the last of them if more are left. */
export function takeSome<V, D extends DescMessage>(...how: Parameters<typeof takingSome<V, D>>) {
  return atOnce(takingSome(...how));
}

export function* takingSome<V, D extends DescMessage>(
  records: Iterable<V>,
  most: number,
  schema: D,
  show: Show<V, D>,
  mostBytes = PAGE_BYTES,
): Work<{ items: MessageShape<D>[]; bytes: number; cutAfter?: V }> {
  const items: MessageShape<D>[] = [];
  let bytes = 0;
  let last: V | undefined;
  for (const record of records) {
    yield;
    const shown = show(record);
    if (!shown) continue;
    const item = create(schema, shown);
    const size = sizeOf(schema, item);
    if (last && (items.length === most || bytes + size > mostBytes)) return { items, bytes, cutAfter: last };
    bytes += size;
    items.push(item);
    last = record;
  }
  return { items, bytes };
}

export function sizeOf<D extends DescMessage>(schema: D, message: MessageInitShape<D>): number {
  return toBinary(schema, create(schema, message)).length;
}

function decodeToken(text: string): z.infer<typeof Token> | undefined {
  try {
    return Token.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    return undefined;
  }
}

interface ClusterList<V, D> {
  readonly table: Table<V>;
  readonly schema: D;
  /** Refuse while the cluster is still loading, so that a partial list is not taken for the whole. */
  readonly whole?: boolean;
}

/** A page of one cluster's records, or of all clusters', each under the first name that the caller may see. */
export async function listInCluster<V extends { readonly cluster: ClusterId }, D extends DescMessage>(
  replica: Replica,
  request: PageRequest & { readonly cluster: string },
  { caller, visibility }: Call,
  { table, schema, whole }: ClusterList<V, D>,
  show: (record: V, clusterName: string, state: State) => MessageInitShape<D> | undefined,
) {
  const page = await Page.open(replica, request, request.cluster);
  const { state } = page;
  // A list of all clusters is refused too while the local one is loading.
  const { id } = (whole ? requireLoaded : clusterNamed)(state, parseClusterName(request.cluster || LOCAL));
  const showVisible = (record: V) => {
    if (record.cluster === FLEET) return undefined;
    const { names, sync } = getCluster(state, record.cluster);
    const name = request.cluster || names.find((each) => visibility.sees(each));
    return name === undefined || (whole && !isRead(sync)) ? undefined : show(record, name, state);
  };
  const prefix = request.cluster === "" ? [] : [id];
  return inSlices(caller.identity, () => page.filling(table, prefix, schema, showVisible));
}
