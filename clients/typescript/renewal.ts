import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { durationFromMs, durationMs, DurationSchema } from "@bufbuild/protobuf/wkt";
import { CapacityService, type RenewReservationRequestSchema } from "../../src/gen/quorate/v1/capacity_pb.js";
import type { CallOptions, Connection } from "./connection.js";

/** The same as the service's. */
const DEFAULT_TTL_MS = 20 * 60_000;

export async function whileRenewing<Result>(
  connection: Connection,
  {
    cluster,
    id,
    ttl = durationFromMs(DEFAULT_TTL_MS),
  }: MessageInitShape<typeof RenewReservationRequestSchema>,
  work: (lost: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const ttlMs = durationMs(create(DurationSchema, ttl));
  const [finished, lost] = [new AbortController(), new AbortController()];

  /** Gives the time until which the room is sure to be held. It counts from before the call, to err on the safe side. */
  async function renew(options?: CallOptions): Promise<number> {
    const heldUntil = Date.now() + ttlMs;
    await connection.call(CapacityService.method.renewReservation, () => ({ cluster, id, ttl }), options);
    return heldUntil;
  }

  /** Renews after a third of the ttl, which leaves the rest for riding out an outage. It ends only by throwing. */
  async function keepRenewing(heldUntil: number): Promise<never> {
    const { signal } = finished;
    for (;;) {
      await connection.pause(heldUntil - Date.now() - (ttlMs * 2) / 3, signal);
      heldUntil = await renew({ signal, timeoutMs: Math.max(1, heldUntil - Date.now()) });
    }
  }

  keepRenewing(await renew()).catch((error: unknown) => {
    if (!finished.signal.aborted) lost.abort(error);
  });
  try {
    return await work(lost.signal);
  } finally {
    finished.abort();
  }
}
