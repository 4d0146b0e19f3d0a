import assert from "node:assert/strict";
import { toJson } from "@bufbuild/protobuf";
import { ChangeSchema, ChangeType } from "../../src/gen/quorate/v1/feed_pb.js";

/** What a reader knows. It takes only changes that make sense: no second ADDED, no change to the unknown. */
export class Picture {
  objects = new Map();

  apply(changes) {
    for (const change of changes) {
      const kind = change.object.case;
      const value = toJson(ChangeSchema, change)[kind];
      const key = JSON.stringify([
        kind,
        // A Machine or a group stays the same object when its cluster changes.
        value.namespace && kind !== "assignment" ? [value.namespace, value.kind] : value.cluster,
        value.id ?? value.name ?? value.quota ?? value.namespace ?? [value.autoscaler, value.group],
      ]);
      assert.equal(
        this.objects.has(key),
        change.type !== ChangeType.ADDED,
        `${ChangeType[change.type]} ${key}`,
      );
      if (change.type === ChangeType.DELETED) this.objects.delete(key);
      else this.objects.set(key, { kind, value });
    }
    return this;
  }

  all(kind) {
    return [...this.objects.values()].filter((each) => each.kind === kind).map(({ value }) => value);
  }
}

/** The messages of a watch, up to the first one that has a cursor and passes `isLast`. */
export async function readFeed(api, request, isLast = () => true) {
  const controller = new AbortController();
  const messages = [];
  for await (const message of api.watch(request, { signal: controller.signal })) {
    messages.push(message);
    if (message.cursor && isLast(message)) break;
  }
  controller.abort();
  return messages;
}

export async function presentState(api, request = {}) {
  return new Picture().apply((await readFeed(api, request)).flatMap(({ changes }) => changes));
}

/** Such as "ADDED node a". */
export function summary({ type, object: { case: kind, value } }) {
  return `${ChangeType[type]} ${kind} ${value.name ?? value.id ?? value.quota ?? value.autoscaler}`;
}
