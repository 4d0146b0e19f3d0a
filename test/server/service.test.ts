import assert from "node:assert/strict";
import { MIB } from "../../src/model/limits.js";
import { formatAddress } from "../../src/runtime/listener.js";
import { startService } from "../../src/server/service.js";
import { anAsk, aQuota } from "../support/builders.js";
import { connectTo } from "../support/clients.js";
import { QUIET } from "../support/cluster.js";
import { scratchFolder } from "../support/folder.js";

const ANY_PORT = { host: "127.0.0.1", port: 0 };

describe("the service, started without the command line", () => {
  const folder = scratchFolder();
  const start = (more) => {
    const manifests = folder.write("quota.json", aQuota("all", { nodes: 3 }));
    const settings = { grpcListen: ANY_PORT, httpListen: ANY_PORT, maxSurge: 0, historySize: MIB, manifests };
    return startService({ ...settings, ...more }, QUIET, new AbortController().signal);
  };

  it("grants room up to a quota from its files, and closes its ports when it stops", async () => {
    const service = await start();
    const [grpc, http] = [service.grpc, service.http].map(formatAddress);
    const { capacity, disconnect } = connectTo({ grpc, http });
    const reserve = (id) => capacity.reserve({ cluster: "local", id, autoscaler: "test", asks: [anAsk(2)] });
    try {
      assert.equal(await service.ready, true);
      assert.equal((await reserve("first")).granted, true);
      assert.equal((await reserve("second")).granted, false);
    } finally {
      disconnect();
      await service.stop();
    }
    await assert.rejects(fetch(`http://${http}/readyz`), ({ cause }) => cause.code === "ECONNREFUSED");
  });

  it("fails to start on a port that is taken, and names the flag", async () => {
    const service = await start();
    try {
      await assert.rejects(start({ httpListen: service.http }), /choose another address with --http-listen/);
    } finally {
      await service.stop();
    }
  });
});
