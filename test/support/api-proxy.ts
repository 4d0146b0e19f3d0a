// A loopback proxy in front of a real API server, for the faults that it will not show on demand.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { get } from "node:https";

/** Calls through the proxy are the administrator's. */
export async function startApiProxy(kube) {
  const watches = new Set();
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const proxy = {
    kubeconfig: kube.writeKubeconfig({
      cluster: { server: url, "insecure-skip-tls-verify": true },
      user: {},
    }),
    /** Each has `path`, `query` and `time`; one that was passed on also has `status` and `body`. */
    calls: [],
    connections: 0,
    /** Sees each call first. It may take its time, and may give `{ status, headers, body }` to answer with. */
    intercept: () => undefined,

    /** Keeps the calls that `matches` picks waiting, until the function that it returns is called. */
    hold(matches) {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      proxy.intercept = (call) => (matches(call) ? released : undefined);
      return () => release();
    },

    /** Ends the open watches cleanly, as an API server does when it shuts down. */
    endWatches() {
      for (const { upstream, response } of watches) {
        upstream.unpipe(response);
        response.end();
      }
    },

    /** Leaves the open watches connected and passes nothing more on, like a firewall that forgot them. */
    muteWatches() {
      for (const { upstream, response } of watches) upstream.unpipe(response);
    },

    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  server.on("connection", () => proxy.connections++);

  async function answer(request, response) {
    const { pathname, searchParams } = new URL(request.url, url);
    const call = { path: pathname, query: Object.fromEntries(searchParams), time: Date.now() };
    proxy.calls.push(call);
    const own = await proxy.intercept(call);
    if (own) response.writeHead(own.status, own.headers).end(own.body);
    else if (!response.destroyed) passOn(call, request, response);
  }

  function passOn(call, request, response) {
    const headers = { authorization: `Bearer ${kube.tokenOf("admin")}` };
    const sent = get(kube.url + request.url, { headers, ca: readFileSync(kube.caFile) }, (upstream) => {
      Object.assign(call, { status: upstream.statusCode, body: "" });
      response.writeHead(upstream.statusCode, upstream.headers).flushHeaders();
      upstream.setEncoding("utf8").on("data", (text) => (call.body += text));
      upstream.on("error", () => response.destroy()).pipe(response);
      const watch = { upstream, response };
      if (call.query.watch) watches.add(watch);
      response.on("close", () => watches.delete(watch));
    });
    sent.on("error", () => response.destroy());
    response.on("close", () => sent.destroy());
  }

  return proxy;
}

/** Whether the API server itself told this call that its version is too old. */
export function expired({ status, body = "" }) {
  return status === 410 || /"type":"ERROR".*"code":410/.test(body);
}
