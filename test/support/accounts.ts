// Real ServiceAccounts, with real tokens.
import { sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const RBAC = "rbac.authorization.k8s.io";

/** `grants` gives the rules for each namespace, with "" for cluster-wide. */
export async function anAccount(kube, name, grants = {}) {
  await kube.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace: "default", name } });
  const account = {
    identity: `system:serviceaccount:default:${name}`,
    async newToken(audiences) {
      const path = `/api/v1/namespaces/default/serviceaccounts/${name}/token`;
      return (await kube.call("POST", path, { spec: { audiences } })).status.token;
    },
    grant(namespace, rules) {
      const [kind, metadata] = [
        namespace ? "Role" : "ClusterRole",
        { name, namespace: namespace || undefined },
      ];
      const binding = {
        roleRef: { apiGroup: RBAC, kind, name },
        subjects: [{ kind: "ServiceAccount", namespace: "default", name }],
      };
      const typed = { apiVersion: `${RBAC}/v1`, metadata };
      return kube.apply({ ...typed, kind, rules }, { ...typed, kind: `${kind}Binding`, ...binding });
    },
  };
  for (const [namespace, rules] of Object.entries(grants)) await account.grant(namespace, rules);
  return Object.assign(account, { token: await account.newToken() });
}

export function mayDo(verb, resource, resourceNames) {
  return { apiGroups: ["quorate.dev"], verbs: [verb], resources: [resource], resourceNames };
}

/** The token as this test's own API server would have made it some seconds ago. It gives out none for under ten minutes. */
export function backdated(kube, token, seconds) {
  const [header, payload] = token.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url").toString());
  for (const time of ["iat", "nbf", "exp"]) claims[time] -= seconds;
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  const key = readFileSync(join(dirname(kube.caFile), "accounts.key"));
  return `${signed}.${sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}
