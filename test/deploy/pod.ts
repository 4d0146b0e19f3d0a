// As much of a kubelet as the chart needs: it runs a stored workload's container as a local process.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Writes the pod's volumes under `folder`. Gives its `container`, and the `words` and `env` to run it with,
 * in which mount paths lead there and each key of `places` is replaced by its value.
 */
export async function preparePod(kube, workload, folder, places) {
  const { namespace } = workload.metadata;
  const { containers, volumes } = workload.spec.template.spec;
  const [container] = containers;
  const read = (kind, name) => kube.call("GET", `/api/v1/namespaces/${namespace}/${kind}/${name}`);

  const replacements = Object.entries(places);
  for (const { name, mountPath } of container.volumeMounts) {
    const { configMap, secret } = volumes.find((each) => each.name === name) ?? {};
    const path = join(folder, workload.metadata.name, name);
    mkdirSync(path, { recursive: true });
    replacements.push([mountPath, path]);
    if (!configMap && !secret) continue;
    const { data = {}, binaryData = {} } = await (secret
      ? read("secrets", secret.secretName)
      : read("configmaps", configMap.name));
    for (const [file, content] of Object.entries(data))
      writeFileSync(join(path, file), content, secret ? "base64" : "utf8");
    for (const [file, content] of Object.entries(binaryData))
      writeFileSync(join(path, file), content, "base64");
  }

  const env = {};
  const local = (text) =>
    replacements
      .reduce((all, [from, to]) => all.replace(from, to), text)
      .replace(/\$\((\w+)\)/g, (reference, name) => env[name] ?? reference);
  for (const { name, value, valueFrom } of container.env ?? []) {
    const from = valueFrom?.secretKeyRef;
    env[name] = from ? atob((await read("secrets", from.name)).data[from.key]) : local(value);
  }
  return { container, env, words: [...(container.command ?? []), ...container.args].map(local) };
}
