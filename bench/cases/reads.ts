// 16 callers read, with 5,000 nodes and 100 quotas, beside an empty handler that decodes the request and encodes
// an empty answer. Calls go over bare HTTP/2, encoded beforehand. The CPU time is the server's.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { QuotaService, Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { compare } from "../support/measure.js";
import { aLeanNode, ASK, someQuotas } from "../support/objects.js";
import { range } from "../support/rig.js";
import { PROTOCOLS, wireTo } from "../support/wire.js";

const EMPTY_SERVER = fileURLToPath(new URL("../support/empty-server.js", import.meta.url));

export async function reads(rig, report) {
  const redis = await rig.redis();
  const service = await rig.serve(
    ...redis.flags,
    ...rig.manifests([...someQuotas(), ...range(5000, aLeanNode)]),
  );
  const empty = await rig.start([EMPTY_SERVER]);

  for (const protocol of PROTOCOLS) {
    const side = ({ addresses, pid }, method, request) => ({
      call: rig.keep(wireTo(addresses, protocol)).prepare(method, request),
      pids: [pid],
      calls: protocol === "gRPC" ? 15_000 : 2500,
    });
    const check = [CapacityService.method.checkCapacity, { cluster: "local", asks: [ASK] }];
    const sides = {
      ValidateQuota: side(service, QuotaService.method.validateQuota, {
        cluster: "local",
        name: "quota-1",
        subject: { case: "generation", value: 1n },
      }),
      CheckCapacity: side(service, ...check),
      "An empty handler": side(empty, ...check),
    };
    assert.equal((await sides.ValidateQuota.call()).decode().generation.validity, Validity.VALID);
    assert.equal((await sides.CheckCapacity.call()).decode().allowances[0].count, 1);

    const figures = report.measured(protocol, await compare(sides, { callers: 16 }));
    for (const [name, atMost] of Object.entries({ ValidateQuota: 1.4, CheckCapacity: 1.5 })) {
      report.ratio(
        `\`${name}\`: CPU time, over an empty handler's`,
        protocol,
        figures[name].cpu / figures["An empty handler"].cpu,
        { atMost },
      );
    }
  }
}
