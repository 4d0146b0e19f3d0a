// Writes each cluster's token into its webhook configurations, so that no token has to be in Git.
import { createHash } from "node:crypto";
import type { KubeClient } from "../apiserver/client.js";
import { Informer, type Sink } from "../apiserver/informer.js";
import { ignoreStatus, KubeError } from "../apiserver/kube-error.js";
import { TIMINGS } from "../apiserver/timings.js";
import {
  injection,
  projectWebhookTemplate,
  WEBHOOK_CONFIGURATIONS,
  withToken,
  type WebhookTemplate,
} from "../kube/webhook-configuration.js";
import type { Term } from "../ledger/lease.js";
import { SECOND } from "../model/limits.js";
import { messageOf } from "../model/refusal.js";
import { LOCAL } from "../model/scope.js";
import { HUB } from "../quota/clusters/clusters.js";
import { logAbout, type Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import type { Connections } from "../sources/connections.js";

interface Target {
  readonly cluster: string;
  readonly token: string;
  readonly client: KubeClient;
  readonly log: Log;
}

/** A name's token goes only through that name's own credentials, since a server can pass itself off as another cluster. */
export async function keepTokensInjected(
  term: Pick<Term, "signal" | "now">,
  connections: Connections,
  tokenOf: (cluster: string) => string,
  log: Log,
): Promise<void> {
  const running = new Map<KubeClient, AbortController>();
  const start = (cluster: string, client: KubeClient) => {
    const ending = new AbortController();
    const target = { cluster, token: tokenOf(cluster), client, log: logAbout(log, { cluster }) };
    const context = { ...target, timings: TIMINGS, signal: ending.signal, now: () => term.now() };
    for (const resource of WEBHOOK_CONFIGURATIONS)
      void new Informer(resource, injector(resource, target), context).run();
    running.set(client, ending);
  };

  while (await pause(SECOND, term.signal)) {
    const names = new Map(Array.from(connections.ownClients(), ([name, client]) => [client, name]));
    const hub = connections.of(HUB);
    if (hub) names.set(hub.client, LOCAL);
    for (const [client, name] of names) if (!running.has(client)) start(name, client);
    for (const [client, ending] of running) if (!names.has(client) && running.delete(client)) ending.abort();
  }
  for (const ending of running.values()) ending.abort();
}

function injector(
  { kind, group, plural }: (typeof WEBHOOK_CONFIGURATIONS)[number],
  { cluster, token, client, log }: Target,
): Sink<WebhookTemplate | undefined> {
  async function inject(template: WebhookTemplate): Promise<void> {
    const webhooks = withToken(template, token);
    const digest = createHash("sha256").update(webhooks).digest("hex");
    // It goes by what we last wrote, and not by what is there, so that the runbook's patches stay.
    if (template.injected === digest) return;
    const path = `/apis/${group}/v1/${plural}/${template.name}`;
    const written = await client
      .apply(path, injection(kind, template, JSON.parse(webhooks), digest))
      .catch(ignoreStatus(404, 409));
    if (written) log.info({ kind, name: template.name }, "injected a webhook token");
  }

  /** After a failure the informer logs it once, backs off and lists again. */
  async function put(templates: readonly (WebhookTemplate | undefined)[]): Promise<void> {
    for (const template of templates.filter((each) => each !== undefined))
      await inject(template).catch((error: unknown) => {
        // An API server quotes the URL that it refuses.
        const cause = error instanceof KubeError ? messageOf(error) : "its annotation is not JSON";
        throw new KubeError(
          `cannot inject the token into ${template.name}: ${cause.replaceAll(token, "TOKEN")}`,
        );
      });
  }

  return {
    project: (object) => projectWebhookTemplate(object, cluster),
    replace: put,
    put,
    remove: () => undefined,
  };
}
