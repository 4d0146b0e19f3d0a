// Tells the autoscaler which of its options fit. It holds nothing, since the autoscaler may take none of them.
import { fromBinary } from "@bufbuild/protobuf";
import type { sendUnaryData, ServerUnaryCall } from "@grpc/grpc-js";
import { Expander, type Candidates, type Choice, type Option } from "../../gen/autoscaler/expander_pb.js";
import type { Listener } from "../../model/listener.js";
import type { Gate } from "./gate.js";
import { patienceUntil, type Patience } from "./patience.js";
import { shapeOfTemplate } from "./shape.js";
import { encode, listen, pathOf, type Port } from "./wire.js";

export interface ExpanderSettings extends Port {
  /** The autoscaler trims the count by itself, so room for one node will do. */
  readonly allowPartial: boolean;
}

type Answer = Pick<Choice, "options">;

export function startExpander(gate: Gate, settings: ExpanderSettings): Promise<Listener> {
  async function fits({ group, count }: Option, template: Uint8Array | undefined, patience: Patience) {
    if (count < 1) return true;
    try {
      const growth = { group, count, node: shapeOfTemplate(template) };
      const room = await gate.room(growth, patience);
      if (room.count >= (settings.allowPartial ? 1 : count)) return true;
      gate.recordDenial(growth, room);
      return false;
    } catch (error) {
      gate.cannotDecide(error);
      return !gate.failsClosed;
    }
  }

  async function choose({ options, templates }: Candidates, patience: Patience): Promise<Answer> {
    const judging = Promise.all(options.map((option) => fits(option, templates[option.group], patience)));
    if (!gate.mode.enforce) return { options };
    const fitting = await judging;
    return { options: options.filter((_, index) => fitting[index]) };
  }

  const method = Expander.method.bestOptions;
  return listen(settings, (server) =>
    server.register(
      pathOf(method),
      (call: ServerUnaryCall<Candidates, Answer>, respond: sendUnaryData<Answer>) =>
        void choose(call.request, patienceUntil(call.getDeadline())).then((answer) => respond(null, answer)),
      (answer: Answer) => encode(method.output, answer),
      (bytes) => fromBinary(method.input, bytes),
      "unary",
    ),
  );
}
