// API objects, cut down to what the checker goes by.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ReservationState } from "../../../src/gen/quorate/v1/capacity_pb.js";
import { ChangeType } from "../../../src/gen/quorate/v1/feed_pb.js";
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
  reservation: reservationFacts,
  node: ({ reservation }) => ({ reservation }),
  quota: ({ latest, enforced }) => ({
    latest: generationFacts(latest),
    enforced: enforced && generationFacts(enforced),
  }),
  usage: ({ used, reserved }) => ({ used: Number(used.nodes ?? 0), reserved: Number(reserved.nodes ?? 0) }),
  validator: ({ revision }) => ({ revision }),
};

export const WATCHED_KINDS = Object.keys(FACTS);

export function changeFacts({ type, object: { case: kind, value } }) {
  const name = value.name ?? value.id ?? value.quota;
  return { type: ChangeType[type], kind, name, value: FACTS[kind](value) };
}
