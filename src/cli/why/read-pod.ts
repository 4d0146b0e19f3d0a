// Reads a pod with the user's own credentials, since the service has no right to.
import { projectPod, type Pod } from "../../kube/pod.js";
import { quote } from "../../model/text.js";
import { hasStatus } from "../../apiserver/kube-error.js";
import { reasonOf, withHub } from "../cluster/hub.js";

export interface PodName {
  readonly namespace: string;
  readonly name: string;
}

export async function readPod(
  { namespace, name }: PodName,
  { kubeconfig, context }: { readonly kubeconfig?: string; readonly context?: string },
): Promise<Pod> {
  let object = {};
  await withHub({ kubeconfig, context }, async ({ client, title }) => {
    object = await client.get(`/api/v1/namespaces/${namespace}/pods/${name}`).catch((cause: unknown) => {
      const pod = quote(`${namespace}/${name}`);
      if (hasStatus(cause, 404))
        throw new Error(`${title} has no pod ${pod}; if it is in another cluster, give --cluster-context`, {
          cause,
        });
      if (hasStatus(cause, 403))
        throw new Error(`${title} may not read pod ${pod}: ${reasonOf(cause)}`, { cause });
      throw cause;
    });
  });
  return projectPod(object);
}
