# docs/install.md explains the choices. Every object is named after the release.

image:
  # Required. Build it from deploy/Dockerfile.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 3

auth:
  # If false, whoever can connect is an administrator.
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
  # A second key that is accepted too, while you move from one to another.
  otherKeySecret: ""
  # For the webhook configurations, such as cert-manager.io/inject-ca-from.
  annotations: {}
  # This cluster's webhook configurations. While Quorate cannot decide:
  quotas:
    enabled: true
    # Ignore: a bad spec is stored, though not enforced. Fail: no quota can be made or edited.
    failurePolicy: Ignore
  nodeClaims:
    enabled: true
    # Ignore: Karpenter can pass a limit. Fail: it adds no node, not even one for Quorate.
    failurePolicy: Ignore
  scale:
    enabled: true
    # Ignore: a Cluster API group can pass a limit. Fail: no group grows.
    failurePolicy: Ignore

# Validators that exist from the start, and the catalogue of instance types. Each is a list, or a file's
# text from --set-file. A change needs no restart.
validators: []
instanceTypes: []

# Reports validity in each quota's status.
writeStatus: false
# Tells the autoscalers of enforced clusters their room, in NodePool limits and short-lived CapacityQuotas.
# Run "quorate unpublish" in each cluster when you turn it off, uninstall or roll back.
publishLimits: false
# Replacements that may pass a limit at one time.
maxSurge: 0
# How much history feed readers can resume from.
historyMiB: 256
logLevel: info

members:
  watch: false
  # With watch, lets Quorate list every Secret of the hub, to find Cluster API's kubeconfigs.
  readSecrets: true
  # The "providers" of --clusterprofile-provider-file.
  accessProviders: []
  # Makes and deletes namespaces in members, as labels on the hub ask.
  assignNamespaces: false

redis:
  # bundled: one persistent Redis from this chart. external: the one at url. none: one replica, in memory.
  mode: bundled
  # Write $(REDIS_PASSWORD) for the password, as in rediss://quorate:$(REDIS_PASSWORD)@redis.example.com
  url: ""
  # Where the password is. For the bundled Redis, the chart makes one if this has no name.
  passwordSecret:
    name: ""
    key: password
  prefix: quorate
  # With Sentinel: how many of Redis's replicas must have a write before it is answered.
  minReplicas: 0
  recovery: 5s
  bundled:
    image: redis:8
    appendfsync: everysec
    # Above the records plus twice historyMiB.
    maxMemoryMiB: 768
    storage: 8Gi
    # The default is the cluster's own.
    storageClass: ""
    # Rewriting the append-only file can take up to twice maxMemoryMiB.
    resources:
      requests: { cpu: 100m, memory: 768Mi }
      limits: { memory: 1536Mi }

# Write "[::]" where pods have IPv6 addresses.
listenHost: 0.0.0.0

service:
  type: ClusterIP
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the API and /metrics, as a NetworkPolicy's peers. An empty list means anyone.
  clients:
    - namespaceSelector: {}
  # Who may reach the webhooks. API servers are seldom pods, so name them by ipBlock. Empty means anyone.
  apiServers: []
  # If it has rules, Quorate may call only these, DNS and the bundled Redis.
  egress: []

monitoring:
  # These two need the Prometheus Operator's CRDs. Give them the labels that your Prometheus selects.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    # A Secret with the entry "token". Without one, the chart makes a ServiceAccount that may read /metrics.
    tokenSecret: ""
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: { grafana_dashboard: "1" }

# How long a pod goes on serving after it is told to stop, while Services drop it.
preStopSeconds: 5

resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 2Gi }

# These four also apply to the bundled Redis.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
priorityClassName: ""
nodeSelector: {}
tolerations: []

affinity: {}
podAnnotations: {}
podLabels: {}
serviceAccountAnnotations: {}

# For access providers' programs, or a private authority for Redis.
initContainers: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
