// client-node's own calls round large integers, hide Retry-After and cannot slow a watch down, so only
// its credentials are used.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext, type SecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import type { KubeConfig } from "@kubernetes/client-node";
import { stringify } from "lossless-json";
import { FIELD_MANAGER as fieldManager } from "../kube/field-manager.js";
import type { JsonObject } from "../kube/fields.js";
import { SECOND } from "../model/limits.js";
import { parseObject } from "./json.js";
import { connectionError, KubeError, StatusError } from "./kube-error.js";

/** How much of a watch may pile up while its reader is busy, which bounds a batch. */
const BUFFER_BYTES = 1 << 20;

/** Longer than the wait between regular calls, so that those need no new TLS handshake. */
const KEEP_IDLE_FOR = 45 * SECOND;

export type Query = Readonly<Record<string, string | undefined>>;

interface Config extends KubeConfig {
  /** Its addresses may come from a Secret, so no error may quote them. */
  readonly isConfidential?: boolean;
}

interface Write {
  readonly method: string;
  readonly type: string;
  readonly body: JsonObject;
}

/** Calls one API server. Every failure is a KubeError, and no call hangs. */
export class KubeClient {
  private readonly server: string;
  private readonly transport: typeof http | typeof https;
  /** Undefined behind a proxy, where only the agent that client-node makes for each call knows the way. */
  private readonly pool: http.Agent | undefined;
  /** Parsing the certificates costs as much as a handshake, so all connections share the result until they rotate. */
  private tls: { readonly material: object; readonly secureContext: SecureContext } | undefined;

  /** A call fails after `silence` milliseconds without a byte. `signal` ends all calls, and the client. */
  constructor(
    private readonly config: Config,
    private readonly silence: number,
    private readonly signal: AbortSignal,
  ) {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error("the kubeconfig's context has no cluster");
    this.server = cluster.server;
    this.transport = cluster.server.startsWith("http:") ? http : https;
    const pooling = { keepAlive: true, timeout: KEEP_IDLE_FOR, highWaterMark: BUFFER_BYTES };
    this.pool = cluster.proxyUrl ? undefined : new this.transport.Agent(pooling);
    signal.addEventListener("abort", () => this.pool?.destroy());
  }

  async get(path: string, query: Query = {}, accept?: string): Promise<JsonObject> {
    return requireObject(await text(this.chunks(await this.open(path, query, undefined, accept))));
  }

  async getText(path: string, query: Query = {}): Promise<string> {
    return text(this.chunks(await this.open(path, query)));
  }

  /**
   * Resolves once the server has accepted the call, to the objects that it sends, one to a line. Those
   * that came while the reader was busy are given together. It may be silent for `stretch` longer than other calls.
   */
  async stream(path: string, query: Query, stretch = 0): Promise<AsyncIterable<JsonObject[]>> {
    return inBatches(this.chunks(await this.open(path, query), this.silence + stretch));
  }

  /** `path` is the collection's. Like every write, it gives the server's answer, and is not repeated. */
  create(path: string, body: JsonObject, query: Query = {}): Promise<JsonObject> {
    return this.write(path, { fieldManager, ...query }, { method: "POST", type: "application/json", body });
  }

  mergePatch(path: string, body: JsonObject, query: Query = {}): Promise<JsonObject> {
    return this.write(
      path,
      { fieldManager, ...query },
      { method: "PATCH", type: "application/merge-patch+json", body },
    );
  }

  /** Server-side apply. A field that somebody else has set is taken over, or without `force` gives 409. */
  apply(path: string, body: JsonObject, { force = true } = {}): Promise<JsonObject> {
    const query = { fieldManager, force: String(force) };
    return this.write(path, query, { method: "PATCH", type: "application/apply-patch+yaml", body });
  }

  /** Fails with 409 unless the object still has the uid and version that are given. */
  delete(path: string, preconditions: { uid?: string; resourceVersion?: string }): Promise<JsonObject> {
    return this.write(path, {}, { method: "DELETE", type: "application/json", body: { preconditions } });
  }

  private async write(path: string, query: Query, write: Write): Promise<JsonObject> {
    return requireObject(await text(this.chunks(await this.open(path, query, write))));
  }

  private async open(path: string, query: Query, write?: Write, accept?: string): Promise<IncomingMessage> {
    const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const response = await this.send(
      `${this.server}${path}?${new URLSearchParams(given).toString()}`,
      write,
      accept,
    );
    const code = response.statusCode ?? 0;
    if (code >= 200 && code < 300) return response;
    const status = parseObject(await text(this.chunks(response)));
    throw new StatusError(code, status, response.headers["retry-after"]);
  }

  private async send(url: string, write?: Write, accept?: string): Promise<IncomingMessage> {
    let request: http.ClientRequest | undefined;
    try {
      const options = await this.withTimeout(this.options());
      this.signal.throwIfAborted();
      request = this.transport.request(url, { ...options, method: write?.method });
      if (accept) request.setHeader("accept", accept);
      // Unlike JSON.stringify, this one writes a bigint.
      const body = write && stringify(write.body);
      // Without a length, Node.js sends the body of a DELETE unframed.
      if (body)
        request.setHeader("content-type", write.type).setHeader("content-length", Buffer.byteLength(body));
      request.end(body);
      // Errors that come after the response has begun reach its reader too.
      request.on("error", () => undefined);
      const [response] = (await this.withTimeout(once(request, "response"))) as [IncomingMessage];
      return response;
    } catch (error) {
      request?.destroy();
      throw connectionError(error, this.config.isConfidential);
    }
  }

  /** Made afresh for each call, because tokens and certificates rotate. */
  private async options(): Promise<RequestOptions & { secureContext: SecureContext }> {
    const options: RequestOptions = { headers: { accept: "application/json", "user-agent": "quorate" } };
    try {
      await this.config.applyToHTTPSOptions(options);
    } catch (cause) {
      if (cause instanceof KubeError) throw cause;
      throw new KubeError("the kubeconfig's credentials cannot be used", { cause });
    }
    return { ...options, agent: this.pool ?? options.agent, secureContext: this.secureContextFor(options) };
  }

  private secureContextFor({ ca, cert, key }: RequestOptions): SecureContext {
    const material = { ca, cert, key };
    if (!this.tls || !isDeepStrictEqual(material, this.tls.material))
      this.tls = { material, secureContext: createSecureContext(material) };
    return this.tls.secureContext;
  }

  private async *chunks(response: IncomingMessage, silence = this.silence): AsyncIterable<string> {
    const reader = response.setEncoding("utf8")[Symbol.asyncIterator]() as AsyncIterator<string>;
    try {
      for (;;) {
        const next = await this.withTimeout(reader.next(), silence);
        if (next.done) return;
        yield next.value;
      }
    } catch (error) {
      throw connectionError(error, this.config.isConfidential);
    } finally {
      if (!response.readableEnded) response.destroy();
    }
  }

  /** Times only our waiting for the server, so that a slow reader is not taken for a dead connection. */
  private async withTimeout<T>(step: Promise<T>, silence = this.silence): Promise<T> {
    let giveUp = (): void => undefined;
    const givenUp = new Promise<never>((_, reject) => {
      giveUp = () => reject(new KubeError("the API server has gone silent"));
    });
    const timer = setTimeout(() => {
      // A network fault that has killed one connection has probably killed the idle ones too.
      for (const socket of Object.values(this.pool?.freeSockets ?? {}).flat()) socket?.destroy();
      giveUp();
    }, silence);
    if (this.signal.aborted) giveUp();
    this.signal.addEventListener("abort", giveUp);
    try {
      return await Promise.race([step, givenUp]);
    } finally {
      clearTimeout(timer);
      this.signal.removeEventListener("abort", giveUp);
    }
  }
}

async function* inBatches(chunks: AsyncIterable<string>): AsyncIterable<JsonObject[]> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop() ?? "";
    yield lines.filter((line) => line.trim() !== "").map(requireObject);
  }
  if (unfinished.trim() !== "") yield [requireObject(unfinished)];
}

function requireObject(json: string): JsonObject {
  const object = parseObject(json);
  if (object) return object;
  throw new KubeError("the answer is not a JSON object; check the server's address in the kubeconfig");
}
