// API objects, cut down to what the checker goes by.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ReservationState } from "../../../src/gen/quorate/v1/capacity_pb.js";
import { ChangeType, Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";

export const REPORTER = "reporter";

export function reservationFacts({ state, slots: [{ granted, open }], createTime }) {
  return { state: ReservationState[state], granted, open, created: timestampMs(createTime) };
}

export function verdictFacts({ verdicts }) {
  const { validity, time } = verdicts.find(({ validator }) => validator === REPORTER);
  return { validity: Validity[validity], given: timestampMs(time) };
}

function generationFacts({ number, spec, validity }) {
  return { number: Number(number), limit: Number(spec.limits.resources.nodes), validity: Validity[validity] };
}

const FACTS = {
  reservation: (reservation) => ({ cluster: reservation.cluster, ...reservationFacts(reservation) }),
  node: ({ cluster, reservation }) => ({ cluster, reservation }),
  quota: ({ latest, enforced }) => ({
    latest: generationFacts(latest),
    enforced: enforced && generationFacts(enforced),
  }),
  usage: ({ used, reserved }) => ({ used: Number(used.nodes ?? 0), reserved: Number(reserved.nodes ?? 0) }),
  validator: ({ revision }) => ({ revision }),
};

const { RESERVATION, NODE, QUOTA, FLEET_QUOTA, USAGE, FLEET_USAGE, VALIDATOR } = Kind;
export const WATCHED_KINDS = [RESERVATION, NODE, QUOTA, FLEET_QUOTA, USAGE, FLEET_USAGE, VALIDATOR];

/** The checker treats a FleetQuota as one more quota. */
const SAME_AS = { fleetQuota: "quota", fleetUsage: "usage" };

export function changeFacts({ type, object }) {
  const { value } = object;
  const [kind, name] = [SAME_AS[object.case] ?? object.case, value.name ?? value.id ?? value.quota];
  return { type: ChangeType[type], kind, name, value: FACTS[kind](value) };
}
