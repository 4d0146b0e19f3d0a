// Finds the service's pods in the hub, with the authority and the token that a call to them needs.
import type { RequestOptions } from "node:https";
import { hasStatus, ignoreStatus } from "../../apiserver/kube-error.js";
import { Field } from "../../kube/fields.js";
import { quote } from "../../model/text.js";
import { reasonOf, type Hub } from "../cluster/hub.js";
import { DEFAULT_SERVICE } from "../flags/kubeconfig.js";

/** The shortest life that an API server gives a token. */
const TOKEN_SECONDS = 600;

export interface ServicePod {
  readonly name: string;
  readonly serviceAccount: string;
  /** Of the container that serves the API. */
  readonly args: readonly string[];
  readonly ports: ReadonlyMap<string, number>;
}

/** One release of the chart, as the user's own credentials see it. */
export class Install {
  readonly namespace: string;
  readonly name: string;
  readonly #root: string;

  constructor(
    private readonly hub: Hub,
    service = DEFAULT_SERVICE,
  ) {
    [this.namespace = "", this.name = ""] = service.split("/");
    this.#root = `/api/v1/namespaces/${this.namespace}`;
  }

  /** The name that its certificate has. */
  get host(): string {
    return `${this.name}.${this.namespace}.svc`;
  }

  async readyPod(): Promise<ServicePod> {
    const { client, title } = this.hub;
    const named = quote(`${this.namespace}/${this.name}`);
    const service = await client.get(`${this.#root}/services/${this.name}`).catch(ignoreStatus(404));
    const selector = new Field(service).at("spec").at("selector").textMap();
    if (selector.size === 0)
      throw new Error(
        `${title} has no Service ${named}; give the hub's --context, or --service NAMESPACE/NAME`,
      );

    const labelSelector = Array.from(selector, (pair) => pair.join("=")).join();
    const pods = new Field(await client.get(`${this.#root}/pods`, { labelSelector })).at("items").items();
    const pod = pods.find(isReady);
    if (!pod) throw new Error(`${title} has no ready pod behind the Service ${named}`);
    const container = pod
      .at("spec")
      .at("containers")
      .items()
      .find((each) => portsOf(each).has("grpc"));
    if (!container)
      throw new Error(`the pods of the Service ${named} have no port named "grpc"; check --service`);
    return {
      name: pod.at("metadata").at("name").text(),
      serviceAccount: pod.at("spec").at("serviceAccountName").text(),
      args: container.at("args").texts(),
      ports: portsOf(container),
    };
  }

  /** Undefined if the chart was given a certificate without its authority. */
  async authority(): Promise<string | undefined> {
    const found = await this.hub.client
      .get(`${this.#root}/configmaps/${this.name}-ca`)
      .catch(ignoreStatus(404));
    return new Field(found).at("data").at("ca.crt").text() || undefined;
  }

  /** The user's own token if the service would take it, and otherwise a short-lived one of the chart's account. */
  async tokenFor({ args }: ServicePod): Promise<string | undefined> {
    if (!args.includes("--auth=kubernetes")) return undefined;
    const audiences = args.flatMap((arg) => /^--token-audience=(.+)/.exec(arg)?.[1] ?? []);
    const own = audiences.length === 0 ? await this.#ownToken() : undefined;
    if (own !== undefined) return own;

    const path = `${this.#root}/serviceaccounts/${this.name}-cli/token`;
    const request = { spec: { audiences, expirationSeconds: TOKEN_SECONDS } };
    const answer = await this.hub.client.create(path, request).catch((cause: unknown) => {
      if (!hasStatus(cause, 403, 404)) throw cause;
      throw new Error(
        `the kubeconfig has no token that the service takes, and none can be made: ${reasonOf(cause)}; give --token-file`,
        { cause },
      );
    });
    return new Field(answer).at("status").at("token").text();
  }

  async #ownToken(): Promise<string | undefined> {
    const options: RequestOptions = { headers: {} };
    await this.hub.config.applyToHTTPSOptions(options);
    return /^Bearer (.+)/.exec(new Field(options.headers).at("Authorization").text())?.[1];
  }
}

function isReady(pod: Field): boolean {
  const [ready] = pod.at("status").at("conditions").where("type", "Ready");
  return ready?.at("status").text() === "True" && pod.at("metadata").at("deletionTimestamp").missing;
}

function portsOf(container: Field): Map<string, number> {
  const ports = container.at("ports").items();
  return new Map(ports.map((port) => [port.at("name").text(), port.at("containerPort").wholeNumber()]));
}
