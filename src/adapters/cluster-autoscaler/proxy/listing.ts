import { fromBinary, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import { GroupOfNodeSchema, GroupsSchema, type Group } from "../../../gen/autoscaler/externalgrpc_pb.js";
import { FULL_TIMEOUT } from "../timeout.js";
import { ceilingOf } from "./ceiling.js";
import type { Context } from "./context.js";
import type { Outcome } from "./relay.js";
import { encode } from "../../../runtime/grpc.js";

/** The provider's answers that describe groups, with each `maxSize` lowered to its ceiling. */
export class Listing {
  /** The autoscaler asks for every node's group on every loop, one at a time, so those calls share one answer. */
  readonly #ceilings = new Map<string, Promise<number>>();

  /** Called when the autoscaler starts a new loop, or changes the size of a group. */
  forget(): void {
    this.#ceilings.clear();
  }

  async groups(context: Context): Promise<Outcome> {
    await context.gate.checkBypass(context.timeout);
    this.forget();
    return this.#lower(context, GroupsSchema, ({ groups }) => {
      context.shapes.keepOnly(new Set(groups.map(({ id }) => id)));
      return groups;
    });
  }

  groupOfNode(context: Context): Promise<Outcome> {
    // Shadow mode lowers nothing, and has already checked this group when the groups were listed.
    if (!context.gate.enforces) return context.forward();
    return this.#lower(context, GroupOfNodeSchema, ({ group }) => (group?.id ? [group] : []));
  }

  async #lower<M extends DescMessage>(
    context: Context,
    schema: M,
    groupsIn: (answer: MessageShape<M>) => Group[],
  ): Promise<Outcome> {
    const outcome = await context.forward();
    if (!outcome.message) return outcome;
    // Fields that we do not know stay in the message, and are written out again.
    const answer = fromBinary(schema, outcome.message);
    const groups = groupsIn(answer);
    if (!context.gate.enforces) {
      for (const group of groups) void ceilingOf(group, { ...context, timeout: FULL_TIMEOUT });
      return outcome;
    }
    const lowered = await Promise.all(groups.map((group) => this.#lowerOne(group, context)));
    return lowered.includes(true) ? { ...outcome, message: encode(schema, answer) } : outcome;
  }

  async #lowerOne(group: Group, context: Context): Promise<boolean> {
    const working = this.#ceilings.get(group.id) ?? ceilingOf(group, context);
    this.#ceilings.set(group.id, working);
    const ceiling = await working;
    if (ceiling >= group.maxSize) return false;
    group.maxSize = ceiling;
    return true;
  }
}
