// What goes on in the soak. Each kind starts a turn `every` so many seconds, and checks what it is told.
//
// A turn gets the deployment, one replica's `api`, a `cluster`, and a `name` that is never used again, so that whatever
// the service remembers by name piles up.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ReservationState } from "../../src/gen/quorate/v1/capacity_pb.js";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { anAsk, aNode, aPolicy, TYPE } from "../../test/support/builders.js";
import { collect, refused } from "../../test/support/clients.js";
import { eventually } from "../../test/support/eventually.js";
import { CAPACITY, NODE_CLAIMS, QUOTAS } from "../../test/support/kube-objects.js";
import { LIMITED_USER } from "../../test/support/kube.js";
import { aNewClaim } from "../../test/support/stand-ins/karpenter.js";
import { REPORTER, TYPES, UNWANTED } from "./deployment.js";
import { INVENTORY } from "./members.js";

const soon = (check) => eventually(() => sleep(1000).then(check), 90_000);
const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });

function untilSent({ messages, cancel }, what, matches) {
  return soon(() => assert.ok(messages.some(matches), `no ${what} came`)).finally(cancel);
}

function aRequest({ cluster, name }, { labels = { job: name }, ...more } = {}) {
  const asks = [anAsk(1, { labels, capacity: CAPACITY })];
  return { cluster, id: name, autoscaler: "soak", group: name, asks, ...more };
}

async function stateOf({ capacity }, request) {
  const { reservation } = await capacity.reserve(request);
  return reservation ? ReservationState[reservation.state] : "denied";
}

export const TRAFFIC = {
  "grant, renewal and release": {
    every: 1.5,
    async turn({ api, cluster, name }) {
      assert.equal(await stateOf(api, aRequest({ cluster, name })), "OPEN");
      await sleep(1000);
      await api.capacity.renewReservation({ cluster, id: name, ttl: { seconds: 3600n } });
      await api.capacity.releaseReservation({ cluster, id: name });
    },
  },

  expiry: {
    every: 10,
    async turn({ api, ...turn }) {
      const request = aRequest(turn, { ttl: { seconds: 1n } });
      assert.equal(await stateOf(api, request), "OPEN");
      await sleep(20_000);
      await soon(async () => assert.equal(await stateOf(api, request), "EXPIRED"));
    },
  },

  denial: {
    every: 2,
    async turn({ api, ...turn }) {
      assert.equal((await api.capacity.reserve(aRequest(turn, { labels: UNWANTED }))).granted, false);
    },
  },

  "dry run": {
    every: 2,
    async turn({ api, ...turn }) {
      assert.equal((await api.capacity.reserve(aRequest(turn, { dryRun: true }))).granted, true);
    },
  },

  "node under a reservation": {
    every: 8,
    async turn({ api, kube, name }) {
      const request = aRequest({ cluster: "local", name });
      assert.equal(await stateOf(api, request), "OPEN");
      const node = aNode(name, { reservation: name, labels: { job: name }, capacity: CAPACITY });
      await kube.create(node);
      await soon(async () => assert.equal(await stateOf(api, request), "FILLED"));
      await sleep(20_000);
      await kube.delete(node);
    },
  },

  "NodeClaim through both webhooks": {
    every: 8,
    async turn({ kube }) {
      await assert.rejects(kube.create(aNewClaim(TYPES, { labels: UNWANTED })), /denied the request/);
      const [claim] = await kube.create(aNewClaim(TYPES));
      const { name, annotations } = claim.metadata;
      assert.ok(annotations["quorate.dev/reservation"], "the claim has no reservation");
      const launch = { providerID: `test://${name}`, capacity: CAPACITY };
      await kube.call("PATCH", `${NODE_CLAIMS}/${name}/status`, { status: launch });
      const node = aNode(name, { ...launch, labels: { [TYPE]: TYPES[0] } });
      await kube.create(node);
      await sleep(20_000);
      await kube.delete(node);
      await kube.delete(claim);
    },
  },

  member: {
    every: 30,
    async turn({ api, kube, members, name, firstStart }) {
      await firstStart;
      const objects = members.objectsOf(name);
      await kube.apply(...objects);
      await soon(() => api.capacity.reserve(aRequest({ cluster: `${INVENTORY}/${name}`, name })));
      await sleep(20_000);
      await kube.delete(...objects);
    },
  },

  "quota edit and verdict": {
    every: 15,
    async turn({ api, kube, number }) {
      const spec = { limits: { resources: { nodes: 1001 + number } } };
      const { uid, generation } = (await kube.call("PATCH", `${QUOTAS}/ample`, { spec })).metadata;
      const isReviewed = ({ review }) => review?.quota === "ample" && review.generation >= generation;
      const reviews = collect((options) =>
        api.validator.watchReviews({ cluster: "local", validator: REPORTER }, options),
      );
      await untilSent(reviews, "review", isReviewed);
      await api.validator.reportVerdict({
        ...{ cluster: "local", quota: "ample", uid, generation: BigInt(generation) },
        ...{
          validator: REPORTER,
          validity: number % 3 ? Validity.VALID : Validity.INVALID,
          reason: "Judged",
        },
      });
    },
  },

  validator: {
    every: 20,
    async turn({ api, name }) {
      const rules = [{ expression: `object.metadata.name != "${name}"`, message: "that name is taken" }];
      await api.validator.registerValidator({ validator: aPolicy(name, { rules }) });
      await sleep(10_000);
      await api.validator.unregisterValidator({ cluster: "*", name });
    },
  },

  "feed reader": {
    every: 4,
    async turn({ api, cluster, number }) {
      // The present state is long, so most readers start from a cursor.
      const { cursor } = number % 25 === 0 ? {} : await api.quota.listQuotas({ cluster });
      const reader = collect((options) => api.feed.watch({ cursor, cluster }, options));
      await Promise.race([sleep(6000), reader.ended]);
      await untilSent(reader, "cursor", (message) => message.cursor);
    },
  },

  reads: {
    every: 4,
    async turn({ api, cluster, name }) {
      const { asks } = aRequest({ cluster, name });
      const spec = { selector: { matchLabels: { job: name } }, limits: { resources: { nodes: "1" } } };
      await api.capacity.checkCapacity({ cluster, asks });
      await api.capacity.explain({ cluster, ask: asks[0] });
      await api.capacity.listReservations({ cluster, pageSize: 10 });
      await api.quota.diffQuota({ cluster, name, spec });
      await api.inventory.listEligibleClusters({ roomFor: asks[0], expression: `cluster.name != "${name}"` });
    },
  },

  "refused calls": {
    every: 4,
    async turn({ api: { capacity, feed }, kube, cluster, name }) {
      const request = aRequest({ cluster, name });
      await refused(capacity.reserve(request, bearing(name)), "Unauthenticated");
      await refused(capacity.reserve(request, bearing(kube.tokenOf(LIMITED_USER))), "PermissionDenied");
      await refused(capacity.reserve({ ...request, asks: [] }), "InvalidArgument");
      await refused(capacity.reserve({ ...request, cluster: `${name}/${name}` }), "NotFound");
      await refused(collect((options) => feed.watch({ cursor: name }, options)).ended, "InvalidArgument");
    },
  },

  scrape: {
    every: 15,
    async turn({ replicas, certificate, kube, number }) {
      const url = `https://${replicas[number % replicas.length].addresses.http}/metrics`;
      const [response] = await once(
        get(url, { ca: certificate.cert, ...bearing(kube.tokenOf("admin")) }),
        "response",
      );
      assert.match(await text(response), /^quorate_lease_held 1$/m);
    },
  },
};
