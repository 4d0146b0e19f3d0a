// Stores the hub's objects as they were seen, in any order. `deriveFleet` works out the other records from them.
import { fields, labelsCodec, shapeCodec } from "../model/codec.js";
import { putOrRemove, type Command, type Index, type Key, type Table, type View } from "../model/records.js";
import type { HubKind, HubObject, HubReference, OfKind } from "./observed.js";

/** One codec for all kinds of object. */
const codec = fields<HubObject>({
  labels: labelsCodec,
  properties: labelsCodec,
  declared: shapeCodec,
  shape: shapeCodec,
  policy: "optional",
  paused: "optional",
});

export function keyOf({ kind, namespace, name }: HubReference<string>): Key {
  return [kind, namespace, name];
}

export const hubObjects: Table<HubObject> = {
  kind: "hub-object",
  codec,
  key: keyOf,
};

/** Objects by each owner, template and cluster that they name. Those that name no cluster are under the Cluster "". */
export const dependants: Index<HubObject> = {
  table: hubObjects,
  keys(object) {
    const named = {
      ...("owners" in object && { ...object.owners, Cluster: object.clusterName }),
      ...("template" in object && { Template: object.template }),
    };
    return Object.entries(named).map(([kind, name]) => keyOf({ kind, namespace: object.namespace, name }));
  },
};

export function hubObject<K extends HubKind>(
  view: View,
  kind: K,
  namespace: string,
  name = "",
): OfKind<K> | undefined {
  return view.get(hubObjects, [kind, namespace, name]) as OfKind<K> | undefined;
}

export function observeHub(objects: readonly HubObject[]): Command<void> {
  return (draft) => {
    for (const object of objects) draft.put(hubObjects, object);
  };
}

export function forgetHub(references: readonly HubReference[]): Command<void> {
  return (draft) => {
    for (const reference of references) putOrRemove(draft, hubObjects, keyOf(reference), undefined);
  };
}
