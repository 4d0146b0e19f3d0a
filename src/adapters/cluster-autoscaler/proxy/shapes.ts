import type { NodeShape, Quorate } from "../../../../clients/typescript/index.js";
import { MINUTE } from "../../../model/limits.js";
import { within } from "../../../runtime/waiting.js";
import { FULL_TIMEOUT, type Timeout } from "../timeout.js";
import { shapeOfSiblings, shapeOfTemplate } from "../shape.js";
import { countedNodes } from "./counted-nodes.js";
import type { Provider } from "./provider.js";

/** A template may cost the provider a call to its cloud. */
const FRESH_FOR = MINUTE;

interface Known {
  shape?: NodeShape;
  freshUntil: number;
  learning?: Promise<NodeShape>;
}

/** Each group's shape. The last one known serves while the provider is slow to give another, or fails to. */
export class Shapes {
  readonly #known = new Map<string, Known>();

  constructor(private readonly client: Quorate) {}

  async of(group: string, provider: Provider, timeout: Timeout): Promise<NodeShape> {
    const known = this.#known.get(group) ?? { freshUntil: 0 };
    this.#known.set(group, known);
    if (known.shape && Date.now() < known.freshUntil) return known.shape;

    known.learning ??= this.#learn(group, provider, known).finally(() => (known.learning = undefined));
    const learnt = await within(timeout(), known.learning).catch((error: unknown) => {
      if (!known.shape) throw error;
    });
    const shape = learnt ?? known.shape;
    if (!shape) throw new Error(`the shape of group "${group}" was not known in time`);
    return shape;
  }

  keepOnly(groups: ReadonlySet<string>): void {
    for (const group of this.#known.keys()) if (!groups.has(group)) this.#known.delete(group);
  }

  async #learn(group: string, provider: Provider, known: Known): Promise<NodeShape> {
    const template = await provider.template(group, FULL_TIMEOUT);
    const siblings = template ? [] : await countedNodes(this.client, provider, group);
    // A group without templates or nodes is like the nodes that it last had, and is looked at again next time.
    if (!template && siblings.length === 0) return known.shape ?? shapeOfTemplate();
    known.shape = template
      ? shapeOfTemplate(template)
      : shapeOfSiblings(siblings.flatMap(({ shape }) => shape ?? []));
    known.freshUntil = Date.now() + FRESH_FOR;
    return known.shape;
  }
}
