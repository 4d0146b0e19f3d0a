import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { toBinary } from "@bufbuild/protobuf";
import fc from "fast-check";
import { formatCursor } from "../../src/ledger/cursor.js";
import { Refusal } from "../../src/model/refusal.js";
import { Dispatcher } from "../../src/rpc/dispatcher.js";
import { allRoutes } from "../../src/rpc/routes.js";
import { QUIET } from "../support/cluster.js";
import { presentState } from "../support/feed.js";
import { propertyOptions } from "../support/replicas.js";
import { CALL, METHODS, requestOf } from "./requests.js";
import { assertReadable, aWorld, encoded } from "./world.js";

const CALLS = fc.array(CALL, { maxLength: 120, size: "max" });

/** A caller that hangs up once the service has had time to say all that it knows. */
const INCOMING = {
  authority: "localhost",
  authorization: () => "Bearer token",
  async onCancel(listener) {
    for (let turn = 0; turn < 20; turn++) await setImmediate();
    listener();
  },
};

/** Makes a call, and gives its `messages` or its `refusal`. Any other failure is thrown. */
function callerOf(world, access) {
  const { ledger, first } = world;
  const routes = allRoutes(ledger, world.hub);
  const dispatcher = new Dispatcher(routes, { log: QUIET, view: () => ledger.state, access });
  const tokens = new Map();
  return async (call) => {
    const before = ledger.state;
    const known = { $first: first, $latest: formatCursor(before.cursor), $token: tokens.get(call[0]) };
    const { method, request } = requestOf(call, known);
    const route = routes.find((each) => each.method === method);
    const messages = [];
    const body = async () => ({ bytes: toBinary(method.input, request), format: "binary" });
    try {
      const answers =
        method.methodKind === "unary"
          ? [dispatcher.unary(route, { ...INCOMING, body })]
          : dispatcher.stream(route, { ...INCOMING, body });
      for await (const answer of answers) messages.push(encoded(method.output, answer));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      assert.equal(ledger.state, before, `${method.name} was refused, but changed something`);
      return { refusal: `${error.reason} ${error.message}` };
    }
    tokens.set(method.name, messages[0]?.nextPageToken);
    return { messages };
  };
}

describe("any sequence of calls", function () {
  this.timeout(process.env.RUNS ? 0 : 60_000);

  it("is answered or refused, and leaves a ledger that another replica reads alike", async () => {
    const answered = new Set();
    const property = fc.asyncProperty(CALLS, async (calls) => {
      const world = await aWorld();
      const send = callerOf(world);
      for (const call of calls) if ((await send(call)).messages) answered.add(call[0]);
      await assertReadable(world);
      await world.pass(2 * 3600_000);
    });
    await fc.assert(property, propertyOptions(40));
    // Or the requests are too wild to reach the rules. GetParams needs an Argo CD, which this world lacks.
    assert.deepEqual(
      METHODS.map(({ name }) => name).filter((name) => !answered.has(name)),
      ["GetParams"],
    );
  });

  it("by an administrator of one inventory is answered as if there were no other, and changes no other", async () => {
    const principal = { identity: "eu-admin", may: async ({ namespace }) => namespace === "eu" };
    const access = { authority: { identify: async () => principal } };
    const withoutPlaces = (outcome) =>
      JSON.stringify(outcome, (key, value) => (/^(cursor|nextPageToken)$/.test(key) ? "some" : value));

    const property = fc.asyncProperty(CALLS, async (calls) => {
      const [alone, shared] = [await aWorld(["eu"]), await aWorld(["eu", "us"])];
      const [sendAlone, sendShared] = [callerOf(alone, access), callerOf(shared, access)];
      const theirs = await presentState(shared.api, { inventory: "us" });
      for (const [name, fields] of calls) {
        // A short wait would race with hanging up.
        const call = [name, { ...fields, wait: undefined }];
        assert.equal(withoutPlaces(await sendShared(call)), withoutPlaces(await sendAlone(call)));
      }
      assert.deepEqual(await presentState(shared.api, { inventory: "us" }), theirs);
    });
    await fc.assert(property, propertyOptions(15));
  });
});
