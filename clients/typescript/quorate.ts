import { randomUUID } from "node:crypto";
import { create, type DescMessage, type DescMethodUnary, type MessageShape } from "@bufbuild/protobuf";
import { durationFromMs, durationMs, DurationSchema } from "@bufbuild/protobuf/wkt";
import { AdminService, type RestoreResponse } from "../../src/gen/quorate/v1/admin_pb.js";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import type { FeedService } from "../../src/gen/quorate/v1/feed_pb.js";
import { HistoryService } from "../../src/gen/quorate/v1/history_pb.js";
import { InventoryService, type GetInventoryResponse } from "../../src/gen/quorate/v1/inventory_pb.js";
import { QuotaService } from "../../src/gen/quorate/v1/quota_pb.js";
import { ValidatorService } from "../../src/gen/quorate/v1/validator_pb.js";
import { backUp, restore, type Backup, type RestoreOptions } from "./backup.js";
import { Connection, DEFAULT_ADDRESS, type CallOptions } from "./connection.js";
import { watch, type Update, type WatchOptions } from "./feed.js";
import { checkOptions } from "./names.js";
import { whileRenewing } from "./renewal.js";
import { parseRequest, type Request } from "./request.js";
import type { Tls } from "./tls.js";
import type { Token } from "./token.js";
import { RunningValidator, type ValidatorOptions } from "./validator.js";

export interface QuorateOptions {
  /** HOST:PORT of the service's gRPC port, or of each of its replicas. */
  readonly address?: string | readonly string[];
  /** Speak TLS, and trust `ca`, or with `true` the public authorities. Plaintext when left out. */
  readonly tls?: Tls;
  /** For a service with access control. A file is read again as it rotates. */
  readonly token?: Token;
  /** The cluster of requests that name none; "local" when left out. Name "" in a list or a watch for all. */
  readonly cluster?: string;
  /** The `autoscaler` of reservations that name none. */
  readonly autoscaler?: string;
  /** For each call with all its retries; 10 seconds when left out. */
  readonly timeoutMs?: number;
}

type RequestOf<M extends { input: DescMessage }> = Request<M["input"]>;

const admin = AdminService.method;
const capacity = CapacityService.method;
const history = HistoryService.method;
const inventory = InventoryService.method;
const quota = QuotaService.method;
const validator = ValidatorService.method;

/**
 * A client of the service. Each call has a deadline and is repeated until then if the service is
 * away. It throws QuorateError, or TypeError for a misspelt field. A denial or an invalid quota is an answer.
 */
export class Quorate {
  readonly #connection: Connection;
  readonly #cluster: string;
  readonly #autoscaler: string;
  readonly #timeoutMs: number;

  constructor(options: QuorateOptions = {}) {
    checkOptions("Quorate", options, {
      address: true,
      tls: true,
      token: true,
      cluster: true,
      autoscaler: true,
      timeoutMs: true,
    });
    const {
      address = DEFAULT_ADDRESS,
      tls = false,
      cluster = "local",
      autoscaler = "",
      timeoutMs = 10_000,
      token,
    } = options;
    this.#connection = new Connection([address].flat(), timeoutMs, tls, token);
    this.#cluster = cluster;
    this.#autoscaler = autoscaler;
    this.#timeoutMs = timeoutMs;
  }

  readonly checkCapacity = this.#call(capacity.checkCapacity);
  readonly getReservation = this.#call(capacity.getReservation);
  readonly renewReservation = this.#call(capacity.renewReservation);
  readonly releaseReservation = this.#call(capacity.releaseReservation);
  readonly explain = this.#call(capacity.explain);
  readonly getQuota = this.#call(quota.getQuota);
  readonly diffQuota = this.#call(quota.diffQuota);
  readonly getCluster = this.#call(inventory.getCluster);
  readonly listEligibleClusters = this.#call(inventory.listEligibleClusters);
  readonly registerValidator = this.#call(validator.registerValidator);
  readonly unregisterValidator = this.#call(validator.unregisterValidator);
  readonly reportVerdict = this.#call(validator.reportVerdict);
  readonly getServerInfo = this.#call(admin.getServerInfo);
  readonly startBypass = this.#call(admin.startBypass);
  readonly endBypass = this.#call(admin.endBypass);
  readonly getBypass = this.#call(admin.getBypass);

  readonly listQuotas = this.#list(quota.listQuotas, (page) => page.quotas);
  readonly listClusterUsage = this.#list(quota.listClusterUsage, (page) => page.clusters);
  readonly listValidators = this.#list(validator.listValidators, (page) => page.validators);
  readonly listReservations = this.#list(capacity.listReservations, (page) => page.reservations);
  readonly listDenials = this.#list(capacity.listDenials, (page) => page.denials);
  readonly listNodes = this.#list(inventory.listNodes, (page) => page.nodes);
  readonly listClusters = this.#list(inventory.getInventory, (page) => page.clusters);
  readonly listInventories = this.#list(inventory.listInventories, (page) => page.inventories);
  readonly listInstanceTypes = this.#list(inventory.listInstanceTypes, (page) => page.instanceTypes);
  readonly listMachines = this.#list(inventory.listMachines, (page) => page.machines);
  readonly listAssignments = this.#list(inventory.listAssignments, (page) => page.assignments);
  readonly listEvents = this.#list(history.listEvents, (page) => page.events);

  readonly getUsageHistory = this.#whole(history.getUsageHistory, (page) => page.periods);
  readonly listQuotaReports = this.#whole(history.listQuotaReports, (page) => page.reports);
  readonly listShowback = this.#whole(history.listShowback, (page) => page.rows);

  /** Clusters with their quotas and total capacity: all pages as one answer. */
  async getInventory(
    request?: RequestOf<typeof inventory.getInventory>,
    options?: CallOptions,
  ): Promise<GetInventoryResponse> {
    const pages: GetInventoryResponse[] = [];
    for await (const page of this.#list(inventory.getInventory, (each) => [each])(request, options))
      pages.push(page);
    return create(inventory.getInventory.output, {
      clusters: pages.flatMap(({ clusters }) => clusters),
      quotas: pages.flatMap(({ quotas }) => quotas),
      totalCapacity: pages.at(-1)?.totalCapacity,
      cursor: pages.at(0)?.cursor,
    });
  }

  /** Makes up an id if there is none, once for all its retries. Give your own to retry across restarts. */
  reserve(request: RequestOf<typeof capacity.reserve>, options?: CallOptions) {
    const named = {
      ...request,
      id: request.id || randomUUID(),
      autoscaler: request.autoscaler || this.#autoscaler,
    };
    return this.#call(capacity.reserve)(named, options);
  }

  /**
   * Renews a reservation, and keeps renewing it until `work` settles. `lost` aborts if the reservation ends meanwhile,
   * or if no renewal gets through for a whole `ttl`, since the room may then go to others. It releases nothing.
   */
  async whileRenewing<Result>(
    request: RequestOf<typeof capacity.renewReservation>,
    work: (lost: AbortSignal) => Result | Promise<Result>,
  ): Promise<Result> {
    return whileRenewing(this.#connection, this.#parse(capacity.renewReservation.input, request), work);
  }

  /** The request's `wait` comes on top of the timeout. */
  async validateQuota(request: RequestOf<typeof quota.validateQuota>, options?: CallOptions) {
    const parsed = this.#parse(quota.validateQuota.input, request);
    const waitMs = durationMs(create(DurationSchema, parsed.wait));
    const waiting = (leftMs: number) => ({ ...parsed, wait: durationFromMs(leftMs) }) as typeof parsed;
    return this.#connection.call(quota.validateQuota, waiting, options, waitMs);
  }

  /** Registers a reporting validator, and answers its reviews with `judge` until it is stopped. */
  runValidator(options: ValidatorOptions): RunningValidator {
    return new RunningValidator(this.#connection, { ...options, cluster: options.cluster ?? this.#cluster });
  }

  /** The feed, with every change once and in order. It reconnects and resumes for as long as it is read. */
  watch(
    request: RequestOf<typeof FeedService.method.watch> = {},
    options: WatchOptions = {},
  ): AsyncGenerator<Update> {
    return watch(this.#connection, request.inventory ? request : this.#inCluster(request), options);
  }

  /** What the clusters cannot give back, as of one commit. The timeout is for its retries, and not for its length. */
  backup({ timeoutMs = this.#timeoutMs, signal }: CallOptions = {}): Promise<Backup> {
    return backUp(this.#connection, timeoutMs, signal);
  }

  /** Checks a backup's lines, and then restores them. Throws DamagedBackup if they are not whole. */
  restore(lines: Iterable<string>, options?: RestoreOptions): Promise<RestoreResponse> {
    return restore(this.#connection, lines, options);
  }

  /** Ends all calls, watches and validators. */
  close(): void {
    this.#connection.close();
  }

  #inCluster<R extends object>(request: R): R {
    return { ...request, cluster: ("cluster" in request ? request.cluster : undefined) ?? this.#cluster };
  }

  #parse<I extends DescMessage>(schema: I, request: Request<I>) {
    return parseRequest(schema, "cluster" in schema.field ? this.#inCluster(request) : request);
  }

  #call<I extends DescMessage, O extends DescMessage>(method: DescMethodUnary<I, O>) {
    return async (request: Request<I>, options?: CallOptions): Promise<MessageShape<O>> => {
      const parsed = this.#parse(method.input, request);
      return this.#connection.call(method, () => parsed, options);
    };
  }

  /** The first page, with the items of all the others added. */
  #whole<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    itemsOf: (page: MessageShape<O>) => unknown[],
  ) {
    const pages = this.#list(method, (page) => [page]);
    return async (request?: Request<I>, options?: CallOptions): Promise<MessageShape<O>> => {
      let first: MessageShape<O> | undefined;
      for await (const page of pages(request, options)) {
        if (first) itemsOf(first).push(...itemsOf(page));
        else first = page;
      }
      return Object.assign(first as MessageShape<O>, { nextPageToken: "" });
    };
  }

  /** A list that fetches its pages as it is read. */
  #list<I extends DescMessage, O extends DescMessage, Item>(
    method: DescMethodUnary<I, O>,
    itemsOf: (page: MessageShape<O>) => Item[],
  ) {
    const call = this.#call(method);
    return async function* (request?: Request<I>, options?: CallOptions): AsyncGenerator<Item> {
      let pageToken = "";
      do {
        const page = await call(Object.assign({}, request, { pageToken }), options);
        yield* itemsOf(page);
        pageToken = "nextPageToken" in page ? String(page.nextPageToken) : "";
      } while (pageToken !== "");
    };
  }
}
