{{- $webhooks := .Values.webhooks }}
{{- $redis := .Values.redis }}
{{- $keys := dict }}
{{- if $webhooks.enabled }}
  {{- $_ := set $keys "webhook-key" ($webhooks.keySecret | default (print .Release.Name "-webhook-key")) }}
  {{- with $webhooks.otherKeySecret }}{{ $_ = set $keys "other-webhook-key" . }}{{ end }}
{{- end }}
{{- $lists := dict }}
{{- with .Values.instanceTypesConfigMap }}{{ $_ := set $lists "instance-types" . }}{{ end }}
{{- with .Values.pricesConfigMap }}{{ $_ := set $lists "prices" . }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if eq $redis.mode "none" }}
    # Two ledgers in memory must not be served at once.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    # When a release raises the stored format, the old replicas stop writing but stay ready. So all go at once.
    rollingUpdate: { maxSurge: 100%, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels: {{- include "quorate.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "quorate.selector" (list . "server") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Providers are read only at start.
        quorate.dev/providers: {{ toJson .Values.members.accessProviders | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "quorate.pod" . | nindent 6 }}
      serviceAccountName: {{ .Release.Name }}
      # The pause, the 10 seconds that stopping may take, and 5 to spare.
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds 15 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          # Quorate must never wait for a node that only it could admit.
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "quorate.selector" (list $ "server") | nindent 14 }}
        {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.initContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: quorate
          image: "{{ required "image.repository: no image is published; build one from deploy/Dockerfile, and name it here" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --grpc-listen={{ .Values.listenHost }}:7420
            - --http-listen={{ .Values.listenHost }}:7421
            - --tls-cert=/etc/quorate/tls/tls.crt
            - --tls-key=/etc/quorate/tls/tls.key
            - {{ ternary "--auth=kubernetes" "--insecure" .Values.auth.enabled }}
            {{- with .Values.auth.tokenAudience }}
            - {{ print "--token-audience=" . | quote }}
            {{- end }}
            {{- if $webhooks.enabled }}
            - --webhook-listen={{ .Values.listenHost }}:{{ $webhooks.podPort | default 10250 }}
            {{- end }}
            {{- /* Injected tokens come from the first. */}}
            {{- range keys $keys | sortAlpha | reverse }}
            - --webhook-key=/etc/quorate/{{ . }}/key
            {{- end }}
            {{- if $webhooks.injectToken }}
            - --inject-webhook-tokens
            {{- end }}
            {{- range .Values.enforce }}
            - {{ print "--enforce=" . | quote }}
            {{- end }}
            - --validators=/etc/quorate/config/validators.yaml
            {{- if not .Values.instanceTypesConfigMap }}
            - --instance-types=/etc/quorate/config/instance-types.yaml
            {{- end }}
            {{- if .Values.prices }}
            - --prices=/etc/quorate/config/prices.yaml
            {{- end }}
            {{- range $list, $_ := $lists }}
            - --{{ $list }}=/etc/quorate/{{ $list }}
            {{- end }}
            {{- if .Values.writeStatus }}
            - --write-status
            {{- end }}
            {{- if .Values.publishLimits }}
            - --publish-limits
            {{- end }}
            {{- /* --argocd-namespace alone watches every member too, and reads no other Secrets. */}}
            {{- if and .Values.members.watch (or .Values.members.readSecrets (not .Values.members.argocdNamespace)) }}
            - --watch-members
            {{- end }}
            {{- with .Values.members.secretNamespaces }}
            - --secret-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.members.argocdNamespace }}
            - --argocd-namespace={{ . }}
            {{- end }}
            {{- if .Values.members.accessProviders }}
            - --clusterprofile-provider-file=/etc/quorate/config/providers.json
            {{- end }}
            {{- if .Values.members.assignNamespaces }}
            - --assign-namespaces
            {{- end }}
            {{- if ne $redis.mode "none" }}
            - {{ print "--redis-prefix=" $redis.prefix | quote }}
            - --redis-min-replicas={{ int $redis.minReplicas }}
            - --redis-recovery={{ $redis.recovery }}
            {{- end }}
            - --max-surge={{ int .Values.maxSurge }}
            - --history-size={{ int .Values.historyMiB }}Mi
            - --archive-size={{ int (.Values.archiveMiB | default 64) }}Mi
            {{- range .Values.reportLabels }}
            - {{ print "--report-label=" . | quote }}
            {{- end }}
            - --log-level={{ .Values.logLevel }}
          env:
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
            {{- if or (eq $redis.mode "bundled") (and $redis.url $redis.passwordSecret.name) }}
            {{- include "quorate.redisPassword" . | nindent 12 }}
            {{- end }}
            {{- if ne $redis.mode "none" }}
            - name: QUORATE_REDIS
              value: {{ $redis.url | default (printf "redis://quorate:$(REDIS_PASSWORD)@%s-redis:6379" .Release.Name) | quote }}
            {{- end }}
          ports:
            - { name: grpc, containerPort: 7420 }
            - { name: https, containerPort: 7421 }
            {{- if $webhooks.enabled }}
            - { name: webhooks, containerPort: {{ $webhooks.podPort | default 10250 }} }
            {{- end }}
          # The ports open only once Redis has answered and the ledger is loaded.
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: { seconds: {{ .Values.preStopSeconds }} }
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- include "quorate.containerSecurity" . | nindent 10 }}
          volumeMounts:
            {{- range concat (list "config" "tls") (keys $keys $lists | sortAlpha) }}
            - { name: {{ . }}, mountPath: /etc/quorate/{{ . }}, readOnly: true }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: { name: {{ .Release.Name }} }
        {{- range $volume, $name := $lists }}
        - name: {{ $volume }}
          configMap: { name: {{ quote $name }} }
        {{- end }}
        {{- range $volume, $secret := merge (dict "tls" (include "quorate.tlsSecret" .)) $keys }}
        - name: {{ $volume }}
          secret: { secretName: {{ $secret }} }
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "quorate.selector" (list . "server") | nindent 6 }}
{{- end }}
