import assert from "node:assert/strict";
import { Kind } from "../../clients/typescript/index.js";
import { aNode, someNodes } from "../support/builders.js";
import { aStage } from "../support/stage.js";

describe("the client's feed", () => {
  const stage = aStage();
  const kinds = [Kind.NODE];
  const namesIn = ({ changes }) => changes.map(({ object }) => object.value.name);

  it("gives every change once and in order, though its connection is cut again and again", async () => {
    const { cluster, address } = await stage.service();
    const proxy = await stage.proxy(address);
    const nodes = someNodes(24);
    const waiting = [...nodes];
    const names = [];
    for await (const update of stage.client(proxy.address).watch({ kinds, changesOnly: true })) {
      assert.equal(update.reset, false);
      if (names.push(...namesIn(update)) >= nodes.length) break;
      if (waiting.length > 0) proxy.cut();
      for (const node of waiting.splice(0, 4)) await cluster.apply(node);
    }
    assert.deepEqual(
      names,
      nodes.map(({ metadata }) => metadata.name),
    );
    assert.ok(proxy.connections() > 2);
  });

  it("gives a present state of many messages as one update", async () => {
    const labels = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`key-${at}`, "v".repeat(60)]));
    const { address } = await stage.service(someNodes(400, { labels }));
    const { value } = await stage.client(address).watch({ kinds }).next();
    assert.deepEqual([value.reset, value.changes.length], [true, 400]);
  });

  it("starts again from the present state after a restart, and says so", async () => {
    const proxy = await stage.proxy((await stage.service()).address);
    const reasons = [];
    const feed = stage
      .client(proxy.address)
      .watch({ kinds, changesOnly: true }, { onRetry: ({ reason }) => reasons.push(reason) });
    await feed.next();

    proxy.pointAt((await stage.service([aNode("survivor")])).address);
    proxy.cut();
    const { value } = await feed.next();
    assert.deepEqual(
      [value.reset, namesIn(value), reasons.at(-1)],
      [true, ["survivor"], "CURSOR_OUT_OF_RANGE"],
    );
  });

  it("ends when its signal aborts, and throws what no retry would fix", async () => {
    const client = stage.client((await stage.service()).address);
    const stopping = new AbortController();
    const feed = client.watch({}, { signal: stopping.signal });
    await feed.next();
    const next = feed.next();
    stopping.abort();
    assert.equal((await next).done, true);

    await assert.rejects(client.watch({ cursor: "nonsense" }).next(), { code: "INVALID_ARGUMENT" });
  });
});
