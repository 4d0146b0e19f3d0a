// Tells the autoscaler which of its options fit. With --hold it returns just one, and reserves room for it.
import { status, type sendUnaryData, type ServerUnaryCall } from "@grpc/grpc-js";
import { Expander, type Candidates, type Choice, type Option } from "../../gen/autoscaler/expander_pb.js";
import { messageOf } from "../../model/refusal.js";
import { decodeBinary } from "../../runtime/decode-binary.js";
import { inSlices } from "../../runtime/slices.js";
import type { Listener } from "../../runtime/listener.js";
import type { Gate } from "./gate.js";
import type { Call } from "./hold/chooser.js";
import { startHolder, type HoldSettings } from "./hold/start.js";
import { timeoutUntil, type Timeout } from "./timeout.js";
import { shapeOfTemplate } from "./shape.js";
import { MESSAGE_SIZE } from "./message-size.js";
import { asIs, encode, pathOf, serveGrpc, type Port } from "../../runtime/grpc.js";

export interface ExpanderSettings extends Port {
  /** The autoscaler trims the count by itself, so room for one node will do. */
  readonly allowPartial: boolean;
  readonly hold?: HoldSettings;
}

type Answer = Pick<Choice, "options">;

export async function startExpander(gate: Gate, settings: ExpanderSettings): Promise<Listener> {
  const closing = new AbortController();
  const holder =
    settings.hold && gate.mode.enforce ? startHolder(gate, settings.hold, closing.signal) : undefined;

  async function fits({ group, count }: Option, template: Uint8Array | undefined, timeout: Timeout) {
    if (count < 1) return true;
    try {
      const growth = { group, count, node: shapeOfTemplate(template) };
      const room = await gate.room(growth, timeout);
      if (room.count >= (settings.allowPartial ? 1 : count)) return true;
      gate.recordDenial(growth, room);
      return false;
    } catch (error) {
      gate.cannotDecide(error);
      return !gate.failsClosed;
    }
  }

  async function choose(candidates: Candidates, call: Call): Promise<Answer> {
    const [{ options, templates }, { timeout }] = [candidates, call];
    await gate.checkBypass(timeout);
    if (holder && gate.enforces) {
      try {
        const chosen = await holder.choose(candidates, call);
        return { options: options.filter(({ group }) => group === chosen) };
      } catch (error) {
        gate.cannotDecide(error);
        return { options: gate.failsClosed ? [] : options };
      }
    }
    const judging = Promise.all(options.map((option) => fits(option, templates[option.group], timeout)));
    if (!gate.enforces) return { options };
    const fitting = await judging;
    return { options: options.filter((_, index) => fitting[index]) };
  }

  const method = Expander.method.bestOptions;
  const listener = await serveGrpc(settings, MESSAGE_SIZE, (server) =>
    server.register(
      pathOf(method),
      (call: ServerUnaryCall<Buffer, Answer>, respond: sendUnaryData<Answer>) =>
        void inSlices("autoscaler", () => decodeBinary(method.input, call.request)).then(
          async (candidates) =>
            respond(
              null,
              await choose(candidates, { peer: call.getPeer(), timeout: timeoutUntil(call.getDeadline()) }),
            ),
          (error: unknown) => respond({ code: status.INVALID_ARGUMENT, details: messageOf(error) }),
        ),
      (answer: Answer) => encode(method.output, answer),
      asIs,
      "unary",
    ),
  ).catch((error: unknown) => {
    closing.abort();
    throw error;
  });
  return { ...listener, close: (graceMs) => listener.close(graceMs).finally(() => closing.abort()) };
}
