# docs/install.md explains the choices. Every object is named after the release.
# After a change here, run "npm run generate:reference", which makes docs/chart-values.md from these comments.

image:
  # Required. No image is published, so build it from deploy/Dockerfile.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # When the kubelet pulls the image.
  pullPolicy: IfNotPresent
  # The names of Secrets for the image's registry.
  pullSecrets: []

# How many pods serve. More than one needs Redis.
replicas: 3

auth:
  # Checks callers' tokens against the hub's RBAC. If false, whoever can connect is an administrator.
  enabled: true
  # Takes only tokens that were made for this audience.
  tokenAudience: ""

tls:
  # A Secret with tls.crt and tls.key, valid for RELEASE.NAMESPACE.svc. Without one, the chart makes its own.
  existingSecret: ""
  # The authority of existingSecret, in PEM. The default is that Secret's ca.crt.
  ca: ""
  # More names for the chart's own certificate, such as the one that members call.
  extraNames: []
  # More IP addresses for the chart's own certificate.
  extraIPs: []

# The clusters whose webhooks leave shadow mode: local, eu/prod, eu/* or *.
enforce: []

webhooks:
  # Serves the webhooks, for this cluster and for members.
  enabled: true
  # A Secret with the entry "key". Without one, the chart makes its own.
  keySecret: ""
  # The token of "local" under keySecret, for tools that render a chart with no access to the cluster.
  token: ""
  # Has the service write each cluster's token into its webhook configurations, so that none is in Git. It adds the
  # rights to read all webhook configurations, and to patch the release's own.
  injectToken: false
  # The pods' port, behind the Service's 7422. Managed control planes can reach 10250. On EKS Fargate the kubelet
  # has that one, so choose another.
  podPort: 10250
  # A second key that is accepted too, while you move from one to another.
  otherKeySecret: ""
  # For the webhook configurations, such as cert-manager.io/inject-ca-from.
  annotations: {}
  quotas:
    # Registers the webhook that checks CapacityQuotas and FleetQuotas.
    enabled: true
    # While Quorate cannot decide, Ignore stores a bad spec, which Quorate does not enforce but Cluster Autoscaler
    # may. With Fail, no quota can be made or edited.
    failurePolicy: Ignore
  nodeClaims:
    # Registers the two webhooks that admit Karpenter's NodeClaims.
    enabled: true
    # While Quorate cannot decide, Ignore lets Karpenter pass a limit. With Fail it adds no node, not even one for
    # Quorate.
    failurePolicy: Ignore
  scale:
    # Registers the webhook that admits scale-ups of Cluster API groups.
    enabled: true
    # While Quorate cannot decide, Ignore lets a Cluster API group pass a limit. With Fail, no group grows.
    failurePolicy: Ignore

# Validators that exist from the start: a list, or a file's text from --set-file. A change needs no restart.
validators: []
# The catalogue of instance types, given in the same way. With the validators it must fit a ConfigMap's 1 MiB.
instanceTypes: []
# A ConfigMap of yours to read the catalogue from instead, for one that is large. Its key may end in .gz.
instanceTypesConfigMap: ""
# The price list, as a map or as a file's text. It shares the 1 MiB with the validators and instanceTypes.
prices: null
# A ConfigMap of yours to read the price list from instead. Its one key may end in .gz.
pricesConfigMap: ""

# Reports validity in each quota's status, and usage in a FleetQuota's. It adds the right to patch those.
writeStatus: false
# Tells the autoscalers of enforced clusters their room, in NodePool limits and short-lived CapacityQuotas. It
# adds the rights to patch NodePools, and to create, patch and delete any CapacityQuota. Run "quorate unpublish"
# in each cluster when you turn it off, uninstall or roll back.
publishLimits: false
# How many nodes of a full quota may be replaced at one time. At 0, a full quota blocks drift and consolidation.
maxSurge: 0
# How much history feed readers can resume from.
historyMiB: 256
# How much to keep of past usage and events.
archiveMiB: 64
# Node labels to record showback by, such as team.
reportLabels: []
# The least that is logged. The audit trail is at info.
logLevel: info

members:
  # Watches the nodes and quotas of each cluster that the hub lists.
  watch: false
  # With watch, lets Quorate read Secrets. RBAC cannot narrow that to kubeconfigs, so it covers every Secret of the
  # hub unless secretNamespaces is set. Turn it off if no member has a kubeconfig Secret. Without argocdNamespace,
  # the hub then shows the problem SecretsUnreadable, and grants go on.
  readSecrets: true
  # The only namespaces in which Quorate may read kubeconfig Secrets. Each must exist.
  secretNamespaces: []
  # Makes each Argo CD cluster Secret in this namespace a member, and lets Quorate read every Secret there. It does
  # not need watch, which adds the right to other Secrets.
  argocdNamespace: ""
  # The "providers" of --clusterprofile-provider-file.
  accessProviders: []
  # Makes and deletes namespaces in members, as labels on the hub ask.
  assignNamespaces: false

redis:
  # bundled runs one persistent Redis, without TLS, and nothing is granted while its pod moves. external uses the
  # one at url. none runs one replica, whose ledger is lost at each restart.
  mode: bundled
  # Write $(REDIS_PASSWORD) for the password, as in rediss://quorate:$(REDIS_PASSWORD)@redis.example.com. It can
  # name a variable of extraEnv in the same way, as for Sentinel's own password.
  url: ""
  passwordSecret:
    # The Secret that has the password. For the bundled Redis, the chart makes one if this is empty.
    name: ""
    # The entry in that Secret. The kubelet puts it in the URL as it is, so percent-encode it. Restart the pods
    # after it changes.
    key: password
  # The ledger's name, for fleets that share a Redis.
  prefix: quorate
  # With failover: how many of Redis's replicas must have a write before it is answered.
  minReplicas: 0
  # How long replicas have to bring back what Redis may have lost.
  recovery: 5s
  bundled:
    # The image of the bundled Redis.
    image: redis:8
    # How often Redis flushes its append-only file to disk.
    appendfsync: everysec
    # Below the records, archiveMiB and twice historyMiB together, less history is kept.
    maxMemoryMiB: 768
    # The size of Redis's volume.
    storage: 8Gi
    # The volume's StorageClass. The default is the cluster's own.
    storageClass: ""
    resources:
      # The requests of Redis's container.
      requests: { cpu: 100m, memory: 768Mi }
      # Rewriting the append-only file can take up to twice maxMemoryMiB.
      limits: { memory: 1536Mi }

# The address that the pods listen on. Write "[::]" where they have IPv6 addresses.
listenHost: 0.0.0.0

service:
  # The Service's type. Members need one that their API servers can reach.
  type: ClusterIP
  # Annotations for the Service.
  annotations: {}

networkPolicy:
  # Makes NetworkPolicies. Only Quorate's pods may reach the bundled Redis.
  enabled: true
  # Who may reach the API and /metrics, as a NetworkPolicy's peers. Include Prometheus. An empty list means
  # anyone.
  clients:
    - namespaceSelector: {}
  # Who may reach the webhooks. API servers are seldom pods, so name the hub's and the members' by ipBlock, as the
  # pods see them. An empty list means anyone.
  apiServers: []
  # If it has rules, Quorate may call only these, DNS and the bundled Redis. List the API servers, an external
  # Redis, and what access providers call.
  egress: []

monitoring:
  serviceMonitor:
    # Makes a ServiceMonitor, which needs the Prometheus Operator's CRDs.
    enabled: false
    # The labels that your Prometheus selects.
    labels: {}
    # How often each pod is scraped.
    interval: 30s
    # A Secret with the entry "token". Without one, the chart makes a token that does not expire and may read only
    # /metrics.
    tokenSecret: ""
  prometheusRule:
    # Makes a PrometheusRule with the alerts, which needs the Prometheus Operator's CRDs.
    enabled: false
    # The labels that your Prometheus selects.
    labels: {}
  dashboard:
    # Makes a ConfigMap with the dashboard, for Grafana's sidecar.
    enabled: false
    # The labels that the sidecar selects.
    labels: { grafana_dashboard: "1" }

# How long a pod goes on serving after it is told to stop, while Services drop it.
preStopSeconds: 5

resources:
  # The requests of Quorate's container.
  requests: { cpu: 250m, memory: 512Mi }
  # The limits of Quorate's container.
  limits: { memory: 2Gi }

# For the pods of Quorate and the bundled Redis. The default meets the "restricted" Pod Security level.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
# For the pods of Quorate and the bundled Redis.
priorityClassName: ""
# For the pods of Quorate and the bundled Redis. Choose nodes that no quota limits.
nodeSelector: {}
# For the pods of Quorate and the bundled Redis.
tolerations: []

# For Quorate's pods.
affinity: {}
# For Quorate's pods.
podAnnotations: {}
# For Quorate's pods.
podLabels: {}
# For Quorate's ServiceAccount.
serviceAccountAnnotations: {}

# For Quorate's pods, such as one that copies an access provider's program to a volume.
initContainers: []
# More variables, such as NODE_EXTRA_CA_CERTS for a Redis with a private authority.
extraEnv: []
# More volumes for Quorate's pods.
extraVolumes: []
# Where Quorate's container mounts them.
extraVolumeMounts: []
