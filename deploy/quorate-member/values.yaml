# docs/install.md explains the choices. Every object is named after the release.
# After a change here, run "npm run generate:reference", which makes docs/chart-values.md from these comments.

rbac:
  # Gives the hub its rights in this cluster. Turn it off if the hub has an administrator's kubeconfig, as Cluster
  # API's is.
  enabled: true
  # Whom the hub's credentials stand for, as a binding's subjects. Without any, the chart makes the
  # ServiceAccount RELEASE-member.
  subjects: []
  # Set it like writeStatus on the hub.
  writeStatus: false
  # Set it like publishLimits on the hub.
  publishLimits: false
  # The inventory's policy for namespace assignments: none, retain or delete.
  assignments: none

webhooks:
  # Registers the hub's webhooks in this cluster.
  enabled: true
  # Required: this cluster's name on the hub, such as eu/prod.
  cluster: ""
  # Required: where this cluster's API server reaches the webhooks, such as https://quorate.example.com:7422
  url: ""
  # Required without injectToken: this cluster's token, from "quorate webhook-url".
  token: ""
  # Has the hub write the token. Set it on the hub too. It adds the rights to read all webhook configurations, and
  # to patch the release's own.
  injectToken: false
  # The certificate's authority, in PEM. Leave it out for one that the API server trusts already.
  ca: ""
  # For the webhook configurations.
  annotations: {}
  quotas:
    # Registers the webhook that checks CapacityQuotas.
    enabled: true
    # While Quorate cannot decide, Ignore stores a bad spec, which Quorate does not enforce but Cluster Autoscaler
    # may. With Fail, no quota can be made or edited.
    failurePolicy: Ignore
  nodeClaims:
    # Registers the two webhooks that admit Karpenter's NodeClaims.
    enabled: true
    # While Quorate cannot decide, Ignore lets Karpenter pass a limit. With Fail it adds no node.
    failurePolicy: Ignore
