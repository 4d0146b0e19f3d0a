// A load generator on bare HTTP/2, so that it costs less than what it measures.
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";

export const PROTOCOLS = ["gRPC", "Connect"];

function open(origin, options) {
  return connect(origin, { settings: { initialWindowSize: 1 << 24 }, ...options }).on(
    "error",
    () => undefined,
  );
}

function exchange(session, headers, body) {
  return new Promise((resolve, reject) => {
    const [chunks, answer] = [[], {}];
    const stream = session.request(headers);
    stream
      .on("response", (more) => Object.assign(answer, more))
      .on("trailers", (more) => Object.assign(answer, more));
    stream.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
    stream.on("end", () => resolve({ headers: answer, body: Buffer.concat(chunks) }));
    if (!stream.writableEnded) stream.end(body);
  });
}

function framed(bytes) {
  const head = Buffer.alloc(5);
  head.writeUInt32BE(bytes.length, 1);
  return Buffer.concat([head, bytes]);
}

/** One connection to a service, in gRPC or in Connect's binary form. */
export function wireTo(addresses, protocol = "gRPC") {
  const isGrpc = protocol === "gRPC";
  const session = open(`http://${isGrpc ? addresses.grpc : addresses.http}`);
  const headersOf = ({ parent, name }, type) => ({
    ":method": "POST",
    ":path": `/${parent.typeName}/${name}`,
    "content-type": isGrpc ? "application/grpc" : type,
    te: "trailers",
  });
  const encode = ({ input }, request) => toBinary(input, create(input, request));
  return {
    /** Encodes once. Each call of the result may put an id of 12 characters in the place of ID. */
    prepare(method, request) {
      const bytes = isGrpc ? framed(encode(method, request)) : Buffer.from(encode(method, request));
      const [headers, at] = [headersOf(method, "application/proto"), bytes.indexOf(ID)];
      return async (id) => {
        const body = Buffer.from(bytes);
        if (at >= 0) body.write(id.padStart(ID.length, "0"), at);
        const answer = await exchange(session, headers, body);
        if (isGrpc ? answer.headers["grpc-status"] !== "0" : answer.headers[":status"] !== 200) {
          throw new Error(
            `${method.name}: ${decodeURIComponent(answer.headers["grpc-message"] ?? answer.body)}`,
          );
        }
        return {
          bytes: answer.body.subarray(isGrpc ? 5 : 0),
          decode() {
            return fromBinary(method.output, this.bytes);
          },
        };
      };
    },
    /** A stream of its raw bytes. */
    stream: (method, request) =>
      session
        .request(headersOf(method, "application/connect+proto"))
        .on("error", () => undefined)
        .end(framed(encode(method, request))),
    stop: () => session.destroy(),
  };
}

export const ID = "XXXXXXXXXXXX";

/** One connection to an API server, as its administrator. */
export function wireToKube(kube) {
  const session = open(kube.url, { ca: readFileSync(kube.caFile) });
  const headersOf = (method, path) => ({
    ":method": method,
    ":path": path,
    authorization: `Bearer ${kube.tokenOf("admin")}`,
    "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
  });
  return {
    /** Gives the body, or undefined for a conflict. */
    async call(method, path, body) {
      const answer = await exchange(
        session,
        headersOf(method, path),
        typeof body === "object" ? JSON.stringify(body) : body,
      );
      if (answer.headers[":status"] === 409) return undefined;
      if (answer.headers[":status"] >= 300) throw new Error(`${method} ${path}: ${answer.body}`);
      return answer.body;
    },
    stream: (path) => session.request(headersOf("GET", path)).on("error", () => undefined),
    stop: () => session.destroy(),
  };
}
