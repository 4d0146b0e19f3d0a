{{- include "quorate.secrets" . }}
{{- $secrets := .Values.secrets }}
{{- if not .Values.tls.existingSecret }}
---
# No pod mounts this. It signs a new certificate when the names change, so that members go on trusting it.
apiVersion: v1
kind: Secret
metadata: {{- include "quorate.metadata" (list . "-authority") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
type: kubernetes.io/tls
data: {{- toYaml $secrets.authority | nindent 2 }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "quorate.metadata" (list . "-tls") | nindent 2 }}
  annotations:
    quorate.dev/names: {{ quote $secrets.covers }}
type: kubernetes.io/tls
data: {{- toYaml $secrets.certificate | nindent 2 }}
{{- end }}
{{- with $secrets.ca }}
---
# For clients, who need no right to read a Secret.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "quorate.metadata" (list $ "-ca") | nindent 2 }}
data:
  ca.crt: {{ b64dec . | quote }}
{{- end }}
{{- if and .Values.webhooks.enabled (not .Values.webhooks.keySecret) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "quorate.metadata" (list . "-webhook-key") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
data:
  key: {{ $secrets.key | default "" | b64enc }}
{{- end }}
{{- if and (eq .Values.redis.mode "bundled") (not .Values.redis.passwordSecret.name) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "quorate.metadata" (list . "-redis") | nindent 2 }}
data:
  {{ quote .Values.redis.passwordSecret.key }}: {{ b64enc $secrets.password }}
{{- end }}
