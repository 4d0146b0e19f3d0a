// Once a group has nodes, the autoscaler's template is a copy of any one of them. A slot that kept the labels in
// which they differ, such as the zone of a group that spans several, would not be filled by the next node.
import type { Quorate } from "../../../../clients/typescript/index.js";
import type { NodeShape } from "../../../gen/quorate/v1/node_pb.js";
import { SECOND } from "../../../model/limits.js";
import type { Timeout } from "../timeout.js";
import { shapeOfTemplate } from "../shape.js";

const OF_ONE_MACHINE = /\/(?:zone|zone-id|instance-id)$/;
const QUOTAS_KEPT_FOR = 10 * SECOND;

export class Templates {
  #previous = new Map<string, NodeShape>();
  /** Keys that one group's templates have given different values. */
  readonly #varying = new Set<string>();
  #selected = { keys: new Set<string>(), time: -Infinity };

  constructor(private readonly client: Quorate) {}

  /** Each group's next node, with the labels that may vary left undecided. */
  async read(
    templates: Readonly<Record<string, Uint8Array>>,
    timeout: Timeout,
  ): Promise<Map<string, NodeShape>> {
    const selected = await this.#selectedKeys(timeout);
    const whole = new Map(Object.entries(templates).map(([group, bytes]) => [group, shapeOfTemplate(bytes)]));
    for (const [group, { labels }] of whole) {
      const before = new Map(Object.entries(this.#previous.get(group)?.labels ?? {}));
      for (const [key, value] of Object.entries(labels))
        if ((before.get(key) ?? value) !== value) this.#varying.add(key);
    }
    this.#previous = whole;

    // An undecided zone would count against every zone's quota. So if a quota selects on it, trust the template.
    const varies = (key: string) =>
      this.#varying.has(key) || (OF_ONE_MACHINE.test(key) && !selected.has(key));
    return new Map(
      Object.entries(templates).map(([group, bytes]) => [group, shapeOfTemplate(bytes, varies)]),
    );
  }

  async #selectedKeys(timeout: Timeout): Promise<ReadonlySet<string>> {
    if (Date.now() - this.#selected.time < QUOTAS_KEPT_FOR) return this.#selected.keys;
    const keys = new Set<string>();
    const addKeys = async (where: { cluster?: string }) => {
      for await (const { enforced } of this.client.listQuotas(where, { timeoutMs: timeout() })) {
        for (const each of enforced?.spec ? [enforced.spec, ...enforced.spec.shares] : []) {
          const { matchLabels = {}, matchExpressions = [] } = each.selector ?? {};
          for (const key of [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)])
            keys.add(key);
        }
      }
    };
    // Without the FleetQuotas' keys a label stays undecided, which is safe, so their list may fail.
    await Promise.all([addKeys({}), addKeys({ cluster: "*" }).catch(() => undefined)]);
    this.#selected = { keys, time: Date.now() };
    return keys;
  }
}
