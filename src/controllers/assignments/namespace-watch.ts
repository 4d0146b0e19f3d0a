import { Field } from "../../kube/fields.js";
import { NAMESPACES } from "../../kube/resources.js";
import { Cache } from "../../apiserver/cache.js";
import type { KubeClient } from "../../apiserver/client.js";
import { Informer, type InformerContext } from "../../apiserver/informer.js";

/** Follows the versions of a member's namespaces, to tell when one of ours needs another look. */
export class NamespaceWatch {
  readonly versions = new Cache((object) => {
    const metadata = new Field(object).at("metadata");
    return { name: metadata.at("name").text(), value: metadata.at("resourceVersion").text() };
  });
  readonly #stopping = new AbortController();

  constructor(
    readonly client: KubeClient,
    context: Pick<InformerContext, "timings" | "log" | "now" | "stretch">,
  ) {
    const { signal } = this.#stopping;
    void new Informer(NAMESPACES, this.versions, { ...context, client, signal }).run();
  }

  /** It feeds nothing but its own cache, so nobody need wait for its last call to end. */
  stop(): void {
    this.#stopping.abort();
  }
}
