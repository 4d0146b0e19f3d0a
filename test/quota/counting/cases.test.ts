// Runs the stories in ./cases, one to a YAML document, through the real handlers.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { fromJson } from "@bufbuild/protobuf";
import { loadAll } from "js-yaml";
import {
  RenewReservationRequestSchema,
  ReserveRequestSchema,
} from "../../../src/gen/quorate/v1/capacity_pb.js";
import { ValidatorSchema } from "../../../src/gen/quorate/v1/validator_pb.js";
import { HUB_RESOURCES } from "../../../src/kube/resources.js";
import { setCatalogue } from "../../../src/quota/counting/catalogue.js";
import { readCatalogue } from "../../../src/server/catalogue-file.js";
import { textValues } from "../../support/builders.js";
import { aFleet } from "../../support/fleet.js";

const FOLDER = new URL("cases/", import.meta.url);

function objectOf({ kind, name, namespace, labels, annotations, ...rest }) {
  return { kind, metadata: { name, namespace, labels, annotations }, ...rest };
}

async function play({ cluster: member, flags = [], types = [], validators = [], steps }) {
  const fleet = await aFleet([], { maxSurge: Number(flags[flags.indexOf("--max-surge") + 1] ?? 0) });
  await fleet.ledger.submit(setCatalogue(readCatalogue(Buffer.from(JSON.stringify(types)), "types")), "test");
  for (const each of validators)
    await fleet.hub.register(fromJson(ValidatorSchema, { cluster: "*", ...each }));

  let cluster = member ? undefined : fleet.hub;
  const call = (method, schema, request) =>
    fleet.api[method](fromJson(schema, { cluster: cluster.name, ...request }));
  const actions = {
    async put({ put }) {
      for (const object of put.map(objectOf)) {
        const isOfHub = HUB_RESOURCES.some(({ kind }) => kind === object.kind);
        await (isOfHub ? fleet : cluster).apply(object);
        cluster ??= await fleet.watch(member);
      }
    },
    async delete(step) {
      for (const [kind, first, second] of step.delete.map((each) => each.split("/")))
        await (second
          ? fleet.mirror.remove([{ kind, namespace: first, name: second }])
          : cluster.delete(kind, first));
    },
    async reserve({ reserve, gets }) {
      const { allowances } = await call("reserve", ReserveRequestSchema, { autoscaler: "test", ...reserve });
      assert.deepEqual(
        allowances.map(({ count }) => count),
        gets,
      );
    },
    renew: ({ renew }) => call("renewReservation", RenewReservationRequestSchema, renew),
    release: ({ release }) => cluster.release(release.id, release.keepOpen),
    wait: ({ wait }) => fleet.pass(wait * 1000),
    async held({ held: { quota, is } }) {
      const { used, reserved } = (await cluster.quota(quota)).usage;
      for (const [resource, amount] of Object.entries(textValues(is))) {
        const unit = amount.replace(/^\d+/, "");
        const sum = [used, reserved].reduce(
          (total, each) => total + Number(each[resource].replace(unit, "")),
          0,
        );
        assert.equal(
          `${sum}${unit}`,
          amount,
          `${resource}: ${used[resource]} used, ${reserved[resource]} reserved`,
        );
      }
    },
    room: async ({ room }) => assert.equal(await cluster.room({ node: room.node }), room.is),
    async problem({ problem }) {
      assert.equal((await cluster.standing(problem.quota))[0], "VALID");
      const { problems } = await cluster.quota(problem.quota);
      assert.ok(
        problems.some(({ message }) => message.includes(problem.has)),
        JSON.stringify(problems),
      );
    },
    validity: async ({ validity }) => assert.equal((await cluster.standing(validity.quota))[0], validity.is),
  };
  for (const step of steps) await actions[Object.keys(step)[0]](step);
}

for (const file of readdirSync(FOLDER)) {
  describe(`counting: ${file.replace(".yaml", "")}`, () => {
    for (const story of loadAll(readFileSync(new URL(file, FOLDER), "utf8")))
      it(story.case, () => play(story));
  });
}
