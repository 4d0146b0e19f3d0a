// Reads Argo CD's clusters and Applications when its generator calls. They do not enter the ledger.
import type { KubeClient } from "../apiserver/client.js";
import { hasStatus } from "../apiserver/kube-error.js";
import { list, type Collection } from "../apiserver/list-watch.js";
import type { ArgoState } from "../fleet/eligibility/placement.js";
import { argoSecretsIn, projectApplication, projectDestination } from "../kube/argocd.js";
import { Field, type JsonObject } from "../kube/fields.js";
import { groupBy } from "../model/grouping.js";
import { messageOf, Refusal } from "../model/refusal.js";

export class ArgoReader {
  #last: Promise<unknown> = Promise.resolve();
  #next: Promise<ArgoState> | undefined;

  constructor(
    private readonly client: KubeClient,
    readonly namespace: string,
  ) {}

  /** The hub gets one read at a time. Calls that come meanwhile share the next, which cannot be older than they are. */
  read(): Promise<ArgoState> {
    if (this.#next) return this.#next;
    const next = this.#last.then(() => {
      this.#next = undefined;
      return this.#readNow();
    });
    [this.#next, this.#last] = [next, next.catch(() => undefined)];
    return next;
  }

  async #readNow(): Promise<ArgoState> {
    const { namespace } = this;
    const { labelSelector } = argoSecretsIn(namespace);
    const ofArgo = (plural: string) => ({
      path: `/apis/argoproj.io/v1alpha1/namespaces/${namespace}/${plural}`,
      isMetadataOnly: true,
    });
    const [clusters, sets, applications] = await Promise.all([
      this.#list({ path: `/api/v1/namespaces/${namespace}/secrets`, labelSelector }, projectDestination),
      this.#list(ofArgo("applicationsets"), (set) => new Field(set).at("metadata").at("name").text()),
      this.#list(ofArgo("applications"), projectApplication),
    ]);
    const bySet = groupBy(applications, ({ set }) => set);
    return {
      clusters: new Map(clusters),
      applications: new Map(sets.map((set) => [set, bySet.get(set) ?? []])),
    };
  }

  async #list<Item>(collection: Collection, project: (object: JsonObject) => Item): Promise<Item[]> {
    try {
      return (await list(this.client, collection, project)).items;
    } catch (error) {
      const remedy = hasStatus(error, 403) ? '; allow the verb "list" on it' : "";
      throw new Refusal("HUB_UNAVAILABLE", `cannot list ${collection.path}: ${messageOf(error)}${remedy}`);
    }
  }
}
