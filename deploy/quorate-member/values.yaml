# docs/install.md explains the choices. Every object is named after the release.

rbac:
  enabled: true
  # Whom the hub's credentials stand for, as a binding's subjects. Without any, the chart makes the
  # ServiceAccount RELEASE-member.
  subjects: []
  # Both as on the hub.
  writeStatus: false
  publishLimits: false
  # The inventory's policy for namespace assignments: none, retain or delete.
  assignments: none

webhooks:
  enabled: true
  # Required: this cluster's name on the hub, such as eu/prod.
  cluster: ""
  # Required: where this cluster's API server reaches the webhooks, such as https://quorate.example.com:7422
  url: ""
  # Required: this cluster's token.
  token: ""
  # The certificate's authority, in PEM. Leave it out for one that the API server trusts already.
  ca: ""
  annotations: {}
  # While Quorate cannot decide, or cannot be reached:
  quotas:
    enabled: true
    # Ignore: a bad spec is stored, though not enforced. Fail: no quota can be made or edited.
    failurePolicy: Ignore
  nodeClaims:
    enabled: true
    # Ignore: Karpenter can pass a limit. Fail: it adds no node.
    failurePolicy: Ignore
