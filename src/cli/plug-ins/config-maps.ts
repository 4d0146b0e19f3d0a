import type { ReadConfigMap } from "../../adapters/cluster-autoscaler/hold/config-maps.js";
import { Field } from "../../kube/fields.js";
import { SECOND } from "../../model/limits.js";
import { KubeClient } from "../../apiserver/client.js";
import { loadKubeConfig } from "../../apiserver/kubeconfig.js";

/** Through this kubeconfig, or else as the pod's service account, which is the autoscaler's. */
export function configMapsIn(
  namespace: string,
  kubeconfig: string | undefined,
  signal: AbortSignal,
): ReadConfigMap {
  const client = new KubeClient(loadKubeConfig({ file: kubeconfig }), 10 * SECOND, signal);
  return async (name, key) => {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/configmaps/${encodeURIComponent(name)}`;
    return new Field(await client.get(path)).at("data").at(key).text();
  };
}
