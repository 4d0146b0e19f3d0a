{{- $name := .Release.Name }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- include "quorate.secrets" $ }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "quorate.metadata" (list $ "") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "quorate.selector" (list $ "server") | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      interval: {{ .interval }}
      # "cluster" must stay the quota's, even where targets have a label of that name.
      honorLabels: true
      tlsConfig:
        serverName: {{ include "quorate.host" $ }}
        {{- if $.Values.secrets.ca }}
        ca:
          configMap: { name: {{ $name }}-ca, key: ca.crt }
        {{- else }}
        ca:
          secret: { name: {{ include "quorate.tlsSecret" $ }}, key: ca.crt }
        {{- end }}
      {{- if $.Values.auth.enabled }}
      authorization:
        credentials: { name: {{ .tokenSecret | default (print $name "-metrics") }}, key: token }
      {{- end }}
{{- if and $.Values.auth.enabled (not .tokenSecret) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "quorate.metadata" (list $ "-metrics") | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata: {{- include "quorate.metadata" (list $ "-metrics") | nindent 2 }}
  annotations: { kubernetes.io/service-account.name: {{ $name }}-metrics }
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-metrics
  labels: {{- include "quorate.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-metrics }
subjects:
  - { kind: ServiceAccount, namespace: {{ $.Release.Namespace }}, name: {{ $name }}-metrics }
{{- end }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "quorate.metadata" (list $ "") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- $.Files.Get "files/alerts.yaml" | replace `job="quorate"` (printf `job=%q` $name) | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "quorate.metadata" (list $ "-dashboard") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  quorate.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
