{{/*
The webhook configurations, for both charts. Takes "root", "token", "ca" in base64, and either "service"
or a member's "url" and "cluster".
*/}}
{{- define "quorate.webhooks" -}}
{{- $webhooks := .root.Values.webhooks }}
{{- if $webhooks.quotas.enabled }}
{{ include "quorate.webhook" (list . "Validating" "quotas" "quotas" "capacityquotas") }}
    failurePolicy: {{ $webhooks.quotas.failurePolicy }}
    sideEffects: None
    rules:
      - apiGroups: [autoscaling.x-k8s.io]
        apiVersions: ["*"]
        resources: [capacityquotas]
        operations: [CREATE, UPDATE]
      {{- if .service }}
      - apiGroups: [quorate.dev]
        apiVersions: ["*"]
        resources: [fleetquotas]
        operations: [CREATE, UPDATE]
      {{- end }}
{{- end }}
{{- if $webhooks.nodeClaims.enabled }}
{{- range list (list $ "Mutating" "nodeclaims" "narrow" "nodeclaims/narrow") (list $ "Validating" "nodeclaims" "nodeclaims" "nodeclaims") }}
{{ include "quorate.webhook" . }}
    failurePolicy: {{ $webhooks.nodeClaims.failurePolicy }}
    sideEffects: NoneOnDryRun
    rules: [{ apiGroups: [karpenter.sh], apiVersions: [v1], resources: [nodeclaims], operations: [CREATE] }]
{{- end }}
{{- end }}
{{- end }}

{{/* The start of one. Takes the above, its kind, its name's suffix, its webhook's name and its path. */}}
{{- define "quorate.webhook" -}}
{{- $ := first . -}}
{{- $path := printf "/%s/admission/%s" $.token (index . 4) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ index . 1 }}WebhookConfiguration
metadata:
  name: {{ $.root.Release.Name }}-{{ index . 2 }}
  labels: {{- include "quorate.labels" $.root | nindent 4 }}
  annotations: {{ toJson $.root.Values.webhooks.annotations }}
webhooks:
  - name: {{ index . 3 }}.quorate.dev
    clientConfig:
      {{- if $.service }}
      service: {{ merge (dict "path" $path) $.service | toJson }}
      {{- else }}
      url: {{ print (trimSuffix "/" $.url) $path "/" $.cluster | quote }}
      {{- end }}
      {{- with $.ca }}
      caBundle: {{ . }}
      {{- end }}
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    timeoutSeconds: 5
{{- end }}
