{{- $policy := .Values.networkPolicy }}
{{- $bundled := eq .Values.redis.mode "bundled" }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "quorate.selector" (list . "server") | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: 7420 }, { port: 7421 }]
      {{- with $policy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- if .Values.webhooks.enabled }}
    # By name, so that old pods stay in reach while podPort changes.
    - ports: [{ port: webhooks }]
      {{- with $policy.apiServers }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- if $bundled }}
    - ports: [{ port: 6379 }]
      to:
        - podSelector:
            matchLabels: {{- include "quorate.selector" (list $ "redis") | nindent 14 }}
    {{- end }}
  {{- end }}
{{- if $bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "quorate.metadata" (list . "-redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "quorate.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 6379 }]
      from:
        - podSelector:
            matchLabels: {{- include "quorate.selector" (list . "server") | nindent 14 }}
{{- end }}
{{- end }}
