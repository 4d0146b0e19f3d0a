{{- /* Renders nothing. It refuses values that values.schema.json accepts one by one. */}}
{{- with .Values }}

{{- if and (eq .redis.mode "none") (gt (int .replicas) 1) }}
  {{- fail "replicas: without Redis each replica would grant the whole limit; set replicas to 1, or redis.mode to bundled or external" }}
{{- end }}
{{- if ne (eq .redis.mode "external") (not (empty .redis.url)) }}
  {{- fail "redis.url and redis.mode=external go together; set both or neither" }}
{{- end }}
{{- if regexMatch "://[^:@]*:.+@|password=[^&]" (regexReplaceAll "\\$\\(\\w+\\)" .redis.url "") }}
  {{- fail "redis.url: whoever may read a pod would see this password; write $(REDIS_PASSWORD), and name its Secret in redis.passwordSecret" }}
{{- end }}
{{- if and .redis.url (ne (contains "$(REDIS_PASSWORD)" .redis.url) (not (empty .redis.passwordSecret.name))) }}
  {{- fail "redis.passwordSecret.name and $(REDIS_PASSWORD) in redis.url go together; set both or neither" }}
{{- end }}
{{- if and .redis.minReplicas (ne .redis.mode "external") }}
  {{- fail "redis.minReplicas: only an external Redis has replicas, so every write would fail; set it to 0" }}
{{- end }}
{{- if and (eq .redis.mode "bundled") (le (int .redis.bundled.maxMemoryMiB) (mul 2 .historyMiB)) }}
  {{- fail "redis.bundled.maxMemoryMiB: history would fill Redis; set it above twice historyMiB" }}
{{- end }}

{{- if and .instanceTypes .instanceTypesConfigMap }}
  {{- fail "instanceTypes and instanceTypesConfigMap both give the catalogue; keep one, as with --set-json 'instanceTypes=[]'" }}
{{- end }}
{{- if and .prices .pricesConfigMap }}
  {{- fail "prices and pricesConfigMap both give the price list; keep one, as with --set prices=null" }}
{{- end }}

{{- if and .enforce (not .webhooks.enabled) }}
  {{- fail "enforce is for the webhooks; set webhooks.enabled" }}
{{- end }}
{{- if and .webhooks.injectToken (or .webhooks.token (not .webhooks.enabled)) }}
  {{- fail "webhooks.injectToken needs webhooks.enabled, and takes the place of webhooks.token" }}
{{- end }}
{{- if and .webhooks.token (not .webhooks.keySecret) }}
  {{- fail "webhooks.token must come from the key in use; name its Secret in webhooks.keySecret" }}
{{- end }}
{{- if and (or .members.assignNamespaces .members.accessProviders) (not (or .members.watch .members.argocdNamespace)) }}
  {{- fail "members.assignNamespaces and members.accessProviders need members.watch or members.argocdNamespace" }}
{{- end }}
{{- if and .members.secretNamespaces (not (and .members.watch .members.readSecrets)) }}
  {{- fail "members.secretNamespaces needs members.watch and members.readSecrets" }}
{{- end }}
{{- if and .members.watch (not (or .members.readSecrets .members.accessProviders .members.argocdNamespace)) }}
  {{- fail "members.watch: no member could be reached; set members.readSecrets or members.accessProviders" }}
{{- end }}

{{- if and .tls.existingSecret (or .tls.extraNames .tls.extraIPs) }}
  {{- fail "tls.extraNames and tls.extraIPs are for the chart's own certificate; put them in that of tls.existingSecret" }}
{{- end }}
{{- if and .tls.ca (not .tls.existingSecret) }}
  {{- fail "tls.ca is the authority of tls.existingSecret; set that too" }}
{{- end }}
{{- if and .auth.tokenAudience (not .auth.enabled) }}
  {{- fail "auth.tokenAudience needs auth.enabled" }}
{{- end }}
{{- if and .auth.tokenAudience .monitoring.serviceMonitor.enabled (not .monitoring.serviceMonitor.tokenSecret) }}
  {{- fail "auth.tokenAudience: the chart's token for /metrics lacks that audience; give one that has it in monitoring.serviceMonitor.tokenSecret" }}
{{- end }}

{{- end }}
