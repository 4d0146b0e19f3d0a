// Each excuse must cover its own machine for its own time, and nothing else.
import assert from "node:assert/strict";
import { replay } from "./history.js";
import { withSeededIds } from "./service.js";
import { tell } from "./simulate.js";
import { FAMILY_KEYS, TEAM } from "./world/cloud.js";

const large = { model: "large", zone: "east-a", team: "red" };
const reserve = (more) => ({
  move: "reserve",
  on: "hub",
  minutes: 5,
  asks: [{ ...large, models: ["large"], count: 1, ...more }],
});
const stranger = (more) => ({ move: "stranger", on: "hub", ...large, lacks: [], ...more });
const register = (lacks = []) => ({ move: "register", on: "r1-a1", lacks });
const wait = (seconds) => ({ move: "wait", seconds });

/** Plays steps against a service that offers too much after the last one. Gives whom Safe holds it to. */
async function heldTo(steps, more) {
  const setting = {
    models: ["large", "small"],
    catalogue: [],
    familyKey: FAMILY_KEYS[0],
    devices: "a plug-in",
    maxSurge: 0,
    quotas: [
      {
        name: "q",
        cluster: "hub",
        terms: [{ key: TEAM, operator: "In", values: ["red"] }],
        limits: { nodes: 10 },
      },
    ],
    clusters: [{ name: "hub" }],
    deployments: [],
    proxyGroups: [],
    lastAsk: large,
    ...more,
  };
  function tamper(service) {
    const call = service.call.bind(service);
    let looks = 0;
    service.call = async (method, request) =>
      request.id === "greedy" ? { granted: true } : call(method, request);
    service.usageOf = async () => ({ headroom: { nodes: ++looks === steps.length ? "11" : "0" } });
  }
  const history = { seed: 1, setting, steps: steps.map((step, index) => ({ id: index + 1, ...step })) };
  const outcome = await withSeededIds(() => replay(history, { tamper }));
  assert.equal(outcome.violation.check, "Safe", tell(outcome));
  return outcome.violation.message.split(" come to ")[0].match(/\b[rs]\d[-\w]*/g) ?? [];
}

describe("the simulator's excuses", () => {
  const deleteNode = { move: "deleteNode", on: "r1-a1" };
  const fargate = { move: "serverless", on: "hub", ...large };
  for (const [what, steps, expected] of [
    ["a granted machine has none", [reserve()], ["r1-a1"]],
    ["nor has its Node while it starts", [reserve(), register(["labels"])], ["r1-a1"]],
    [
      "a stranger has one while it starts",
      [reserve(), stranger({ model: "small", lacks: ["labels"] })],
      ["r1-a1"],
    ],
    ["and none after that", [reserve(), stranger({ model: "small" })], ["r1-a1", "s2"]],
    [
      "a stranger that looks like a slot's machine hides one",
      [reserve({ count: 2 }), stranger()],
      ["r1-a2", "s2"],
    ],
    ["but not if it was there first", [stranger(), reserve()], ["s1", "r2-a1"]],
    ["and a Fargate node hides none", [reserve(), fargate], ["r1-a1"]],
    ["a machine has one after its slot ended", [reserve(), wait(360)], []],
    ["until it is seen", [reserve(), wait(360), register()], ["r1-a1"]],
    ["but none if the slot was renewed", [reserve(), { move: "renew", on: "r1" }, wait(360)], ["r1-a1"]],
    ["a machine has one while its Node is deleted", [reserve(), register(), deleteNode], []],
    [
      "until it is back",
      [reserve(), register(), deleteNode, { move: "registerAgain", on: "r1-a1" }],
      ["r1-a1"],
    ],
    ["a label that the ask left out is one", [reserve({ omitsTeam: true })], []],
    ["until it is seen on the Node", [reserve({ omitsTeam: true }), register()], ["r1-a1"]],
  ])
    it(what, async () => assert.deepEqual(await heldTo(steps), expected));

  const fleet = (south) => ({
    clusters: [
      { name: "north", listing: { inventory: "eu", env: "prod" } },
      { name: "south", listing: { inventory: "us", env: "prod" }, ...south },
    ],
    quotas: [{ name: "q", clusters: { env: "prod" }, shares: [], terms: [], limits: { nodes: 10 } }],
  });
  const south = (move, more) => ({ move, on: "south", ...more });
  const there = stranger({ on: "south" });
  const leave = (lasts) => ({ move: "unlist", on: "us/south", lasts });
  const comeBack = south("comeBack", { inventory: "lab", env: "prod" });
  for (const [what, steps, expected, member] of [
    ["a member has one while it is unread", [there], [], { unread: true }],
    ["until it is read", [there, south("read")], ["s1"], { unread: true }],
    ["a stale member has none", [there, south("cutOff", { lasts: true })], ["s1"]],
    ["nor has one that has just left", [there, leave(false), comeBack], ["s1"]],
    ["one whose records have gone is unread when it comes back", [there, leave(true), comeBack], []],
    ["until it is read again", [there, leave(true), comeBack, south("read")], ["s1"]],
  ])
    it(what, async () => assert.deepEqual(await heldTo(steps, fleet(member)), expected));
});
