// The labels and the object of a namespace assignment.

export function asking(...clusters) {
  return Object.fromEntries(clusters.map((name) => [askingKey(name), "true"]));
}

/** For "eu/prod", or for "eu" as a whole. */
export function askingKey(name) {
  return `assignment.kubecarrier.io/${name.replace("/", ".")}`;
}

export const POLICY = "quorate.dev/assignments";

/** With our finalizer, as the controller makes it. */
export function anAssignment(
  namespace,
  cluster,
  { hubUid, status, finalizers = ["quorate.dev/assignment"] } = {},
) {
  const [inventory, name] = cluster.split("/");
  return {
    apiVersion: "quorate.dev/v1alpha1",
    kind: "ServiceClusterAssignment",
    metadata: { namespace: inventory, name: `${namespace}.${name}`, finalizers },
    spec: { masterNamespace: { name: namespace, uid: hubUid }, serviceCluster: { name } },
    status,
  };
}
