import assert from "node:assert/strict";
import { load, loadAll } from "js-yaml";
import { blocksOf, documentedRoles, documentedWebhooks } from "../support/manual.js";
import { needs } from "../support/programs.js";
import { ALL_MONITORING, ALL_OFF, find, helm, HUB_CHART, IMAGE, MEMBER_CHART, render } from "./helm.js";

const TOKEN = "0123456789abcdef0123456789abcdef";
const CA = "-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n";
/** With Secrets of the user's own, no key has to be made. */
const OWN_SECRETS = {
  ...IMAGE,
  tls: { existingSecret: "own-tls", ca: CA },
  webhooks: { keySecret: "own-key", token: TOKEN },
};
const MEMBER = { cluster: "eu/prod", url: "https://QUORATE", token: TOKEN, ca: CA };
const FAIL = { failurePolicy: "Fail" };

const WRITING_STATUS = ["patch capacityquotas/status", "patch fleetquotas/status"];
const PUBLISHING = [
  "create capacityquotas",
  "delete capacityquotas",
  "list events",
  "list nodepools",
  "patch capacityquotas",
  "patch nodepools",
  "watch events",
  "watch nodepools",
];

const documented = (...names) => loadAll(documentedWebhooks(...names));

/** Such as "list nodes". */
function rightsOf(objects, role) {
  const rights = find(objects, "ClusterRole", role).rules.flatMap(
    ({ verbs, resources, resourceNames = [] }) =>
      resources.flatMap((resource) => verbs.map((verb) => [verb, resource, ...resourceNames].join(" "))),
  );
  return [...new Set(rights)].sort();
}

const without = (all, some) => all.filter((each) => !some.includes(each));

function webhooksOf(objects, clientConfigOf = (same) => same) {
  const configurations = objects.filter(({ kind }) => kind.endsWith("WebhookConfiguration"));
  return Object.fromEntries(
    configurations.map(({ kind, metadata, webhooks }) => [
      `${kind} ${metadata.name}`,
      webhooks.map((each) => ({ ...each, clientConfig: clientConfigOf(each.clientConfig) })),
    ]),
  );
}

describe("the charts", () => {
  needs("helm");

  it("pass helm lint", async () => {
    const runs = [
      [HUB_CHART, { ...IMAGE, monitoring: ALL_MONITORING }],
      [HUB_CHART, ALL_OFF],
      [MEMBER_CHART, { webhooks: MEMBER }],
    ];
    for (const [chart, values] of runs)
      assert.match(
        await helm(["lint", "--strict", chart], values),
        /1 chart\(s\) linted, 0 chart\(s\) failed/,
      );
  });

  it("start with access control, TLS and shadow mode, and with webhooks that stop nothing", async () => {
    const objects = await render(HUB_CHART, IMAGE);
    const { terminationGracePeriodSeconds, containers } = find(objects, "Deployment", "quorate").spec.template
      .spec;
    const [{ args, lifecycle }] = containers;

    assert.deepEqual(
      args.filter((arg) => /^--(auth|insecure|enforce|tls-cert)/.test(arg)),
      ["--tls-cert=/etc/quorate/tls/tls.crt", "--auth=kubernetes"],
    );
    assert.deepEqual(
      Object.values(webhooksOf(objects)).map(([{ failurePolicy }]) => failurePolicy),
      Array(5).fill("Ignore"),
    );
    assert.ok(terminationGracePeriodSeconds > lifecycle.preStop.sleep.seconds + 10);
  });

  it("give the hub the manual's webhook configurations, and make no Secret that the user has", async () => {
    const objects = await render(HUB_CHART, {
      ...OWN_SECRETS,
      webhooks: { ...OWN_SECRETS.webhooks, nodeClaims: FAIL, scale: FAIL },
      redis: { passwordSecret: { name: "own-password" } },
    });
    const service = { namespace: "quorate", name: "quorate", port: 7422 };

    assert.deepEqual(
      webhooksOf(objects),
      webhooksOf(documented("quotas", "karpenter", "cluster-api"), ({ url }) => ({
        service: { ...service, path: url.replace("https://QUORATE/TOKEN", `/${TOKEN}`) },
        caBundle: btoa(CA),
      })),
    );
    assert.deepEqual(
      objects.filter(({ kind }) => kind === "Secret"),
      [],
    );
  });

  it("give a member the manual's webhook configurations, without the rule for FleetQuotas", async () => {
    const expected = documented("quotas", "karpenter");
    for (const { rules } of expected[0].webhooks) assert.deepEqual(rules.pop().resources, ["fleetquotas"]);
    assert.deepEqual(
      webhooksOf(await render(MEMBER_CHART, { webhooks: { ...MEMBER, nodeClaims: FAIL } })),
      webhooksOf(expected, ({ url }) => ({
        url: `${url.replace("TOKEN", TOKEN)}/eu/prod`,
        caBundle: btoa(CA),
      })),
    );
  });

  it("with injectToken, keep the same webhooks in an annotation, and need no token", async () => {
    for (const [chart, { webhooks, ...values }] of [
      [HUB_CHART, OWN_SECRETS],
      [MEMBER_CHART, { webhooks: MEMBER }],
    ]) {
      const given = await render(chart, { ...values, webhooks });
      const waiting = await render(chart, {
        ...values,
        webhooks: { ...webhooks, token: "", injectToken: true },
      });
      const filled = waiting.map((each) => {
        assert.equal(each.webhooks, undefined);
        const template = each.metadata.annotations?.["quorate.dev/webhooks"];
        return template ? { ...each, webhooks: JSON.parse(template.replaceAll("TOKEN", TOKEN)) } : each;
      });
      assert.deepEqual(webhooksOf(filled), webhooksOf(given));

      const { resourceNames } = waiting
        .flatMap(({ rules = [] }) => rules)
        .find(({ resources, verbs }) => resources?.at(-1).endsWith("configurations") && verbs[0] === "patch");
      for (const { metadata } of given.filter(({ webhooks }) => webhooks))
        assert.ok(resourceNames.includes(metadata.name), metadata.name);
    }
  });

  it("keep AKS from editing the webhooks, and serve them on a port that managed control planes reach", async () => {
    const objects = await render(HUB_CHART, OWN_SECRETS);
    const configurations = [...objects, ...documented("quotas", "karpenter", "cluster-api")].filter(
      ({ webhooks }) => webhooks,
    );
    assert.deepEqual(
      configurations.map(({ metadata }) => metadata.annotations["admissions.enforcer/disabled"]),
      Array(10).fill("true"),
    );
    const { port, targetPort } = find(objects, "Service", "quorate").spec.ports.at(-1);
    const [{ ports }] = find(objects, "Deployment", "quorate").spec.template.spec.containers;
    assert.deepEqual([port, ports.find(({ name }) => name === targetPort).containerPort], [7422, 10250]);
  });

  it("give the hub's account a right only while its feature is on", async () => {
    const rightsWith = async (values) =>
      rightsOf(await render(HUB_CHART, { ...ALL_OFF, tls: OWN_SECRETS.tls, ...values }), "quorate");
    const least = await rightsWith({});
    const added = async (values) => without(await rightsWith(values), least);

    assert.deepEqual(
      least,
      without(rightsOf(documentedRoles(), "quorate"), [...WRITING_STATUS, ...PUBLISHING]),
    );
    assert.deepEqual(await added({ auth: { enabled: true } }), [
      "create subjectaccessreviews",
      "create tokenreviews",
    ]);
    assert.deepEqual(await added({ writeStatus: true }), WRITING_STATUS);
    assert.deepEqual(await added({ publishLimits: true }), PUBLISHING);
    assert.deepEqual(await added({ members: { watch: true } }), ["list secrets", "watch secrets"]);
    assert.deepEqual(
      await added({
        members: {
          watch: true,
          readSecrets: false,
          accessProviders: [{ name: "a" }],
          assignNamespaces: true,
        },
      }),
      without(rightsOf(documentedRoles(), "quorate-assignments"), least),
    );
  });

  it("narrow the right to Secrets to the namespaces that are named, and tell the service the same", async () => {
    const secretsWith = async (members) => {
      const objects = await render(HUB_CHART, { ...ALL_OFF, tls: OWN_SECRETS.tls, members });
      const { args } = find(objects, "Deployment", "quorate").spec.template.spec.containers[0];
      const roles = objects.filter(({ rules }) =>
        rules?.some(({ resources }) => resources?.includes("secrets")),
      );
      const bindings = objects.filter(({ roleRef }) => roleRef?.name === "quorate-secrets");
      return [
        ...[roles, bindings].map((some) => some.map(({ metadata }) => metadata.namespace ?? "*")),
        args.filter((arg) => /^--(watch-members|secret-|argocd-)/.test(arg)),
      ];
    };
    assert.deepEqual(await secretsWith({ argocdNamespace: "argocd" }), [
      ["argocd"],
      ["argocd"],
      ["--argocd-namespace=argocd"],
    ]);
    assert.deepEqual(
      await secretsWith({ watch: true, secretNamespaces: ["eu", "argocd"], argocdNamespace: "argocd" }),
      [
        ["eu", "argocd"],
        ["eu", "argocd"],
        ["--watch-members", "--secret-namespaces=eu,argocd", "--argocd-namespace=argocd"],
      ],
    );
  });

  it("give a member's account a right only while its feature is on", async () => {
    const rightsWith = async (rbac) =>
      rightsOf(await render(MEMBER_CHART, { rbac, webhooks: { enabled: false } }), "quorate-member");
    const least = await rightsWith({});
    const assigning = rightsOf(documentedRoles(), "quorate-assigned-namespaces");

    assert.deepEqual(
      least.filter((right) => !/^(list|watch) (nodes|capacityquotas|nodeclaims|resourceslices)$/.test(right)),
      ["create events", "get events", "get namespaces kube-system", "get nodepools", "patch events"],
    );
    assert.deepEqual(without(await rightsWith({ writeStatus: true }), least), [
      "patch capacityquotas/status",
    ]);
    assert.deepEqual(without(await rightsWith({ publishLimits: true }), least), PUBLISHING);
    assert.deepEqual(without(await rightsWith({ assignments: "delete" }), least), assigning);
    assert.deepEqual(
      without(await rightsWith({ assignments: "retain" }), least),
      without(assigning, ["delete namespaces"]),
    );
  });

  it("pass --publish-limits only when asked to", async () => {
    const publishes = async (values) => {
      const { spec } = find(await render(HUB_CHART, { ...OWN_SECRETS, ...values }), "Deployment", "quorate");
      return spec.template.spec.containers[0].args.includes("--publish-limits");
    };
    assert.deepEqual([await publishes({}), await publishes({ publishLimits: true })], [false, true]);
  });

  it("take an external Redis's password from its Secret", async () => {
    const url = "rediss://quorate:$(REDIS_PASSWORD)@redis.example.com";
    const redis = { mode: "external", url, passwordSecret: { name: "own", key: "secret" } };
    const objects = await render(HUB_CHART, { ...OWN_SECRETS, redis });

    assert.deepEqual(find(objects, "Deployment", "quorate").spec.template.spec.containers[0].env, [
      { name: "REDIS_PASSWORD", valueFrom: { secretKeyRef: { name: "own", key: "secret" } } },
      { name: "QUORATE_REDIS", value: url },
    ]);
    assert.equal(find(objects, "StatefulSet", "quorate-redis"), undefined);
  });

  it("render each example of the manual", async () => {
    const examples = blocksOf("docs/install.md", "yaml");
    assert.ok(examples.length > 0);
    for (const example of examples)
      assert.ok(
        find(await render(HUB_CHART, { ...IMAGE, ...load(example) }), "Deployment", "quorate"),
        example,
      );
  });

  const external = (url) => ({ redis: { mode: "external", url } });
  const refusals = [
    ["no image", { image: { repository: "" } }, /no image is published/],
    ["a misspelt key", { replica: 2 }, /replica/],
    ["a cluster without its inventory", { enforce: ["prod"] }, /enforce/],
    [
      "several replicas without Redis",
      { redis: { mode: "none" } },
      /each replica would grant the whole limit/,
    ],
    ["an external Redis without an address", external(""), /go together/],
    ["a password in the address", external("redis://:open@host"), /would see this password/],
    [
      "Sentinel's password in it",
      external("redis+sentinel://a/b?sentinel_password=open"),
      /would see this password/,
    ],
    ["a password with no Secret", external("redis://:$(REDIS_PASSWORD)@host:1"), /passwordSecret.name/],
    ["waiting for replicas that are not there", { redis: { minReplicas: 1 } }, /every write would fail/],
    ["more history than Redis holds", { historyMiB: 512 }, /history would fill Redis/],
    ["enforcing without webhooks", { enforce: ["*"], webhooks: { enabled: false } }, /set webhooks.enabled/],
    ["assignments without members", { members: { assignNamespaces: true } }, /need members.watch/],
    ["a key that it cannot read", { webhooks: { keySecret: "own" } }, /give webhooks.token/],
    ["an authority that it cannot read", { tls: { existingSecret: "own" } }, /give tls.ca/],
    [
      "a scraper without the audience",
      { auth: { tokenAudience: "q" }, monitoring: ALL_MONITORING },
      /lacks that audience/,
    ],
    ["two price lists", { prices: "prices: []", pricesConfigMap: "prices" }, /both give the price list/],
    ["two catalogues", { instanceTypes: "[]", instanceTypesConfigMap: "types" }, /both give the catalogue/],
    [
      "lists that overfill a ConfigMap",
      { prices: "#".repeat(2 ** 20) },
      /name those in instanceTypesConfigMap/,
    ],
  ];
  for (const [what, values, stderr] of refusals)
    it(`refuse ${what}`, () => assert.rejects(render(HUB_CHART, { ...OWN_SECRETS, ...values }), { stderr }));

  it("refuse a member's webhooks without a token", () =>
    assert.rejects(render(MEMBER_CHART, { webhooks: { ...MEMBER, token: "" } }), { stderr: /webhook-url/ }));
});
