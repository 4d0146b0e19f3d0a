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
    {{- include "quorate.quotaRules" (list . "CREATE, UPDATE") }}
  # This one only logs who deletes a quota, so it never stands in the way.
  - name: deletions.quorate.dev
    {{- include "quorate.clientConfig" (list . "capacityquotas") }}
    objectSelector:
      matchExpressions: [{ key: quorate.dev/trim, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    timeoutSeconds: 2
    failurePolicy: Ignore
    sideEffects: None
    {{- include "quorate.quotaRules" (list . "DELETE") }}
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
{{- /* Without this annotation AKS edits the webhooks' selectors, which Helm and Argo CD then undo. */ -}}
{{- $annotations := merge (dict) $.root.Values.webhooks.annotations (dict "admissions.enforcer/disabled" "true") -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ index . 1 }}WebhookConfiguration
metadata:
  name: {{ $.root.Release.Name }}-{{ index . 2 }}
  labels: {{- include "quorate.labels" $.root | nindent 4 }}
  annotations: {{ toJson $annotations }}
webhooks:
  - name: {{ index . 3 }}.quorate.dev
    {{- include "quorate.clientConfig" (list $ (index . 4)) }}
    objectSelector:
      matchExpressions: [{ key: quorate.dev/bypass, operator: DoesNotExist }]
    admissionReviewVersions: [v1]
    timeoutSeconds: 5
{{- end }}

{{- define "quorate.clientConfig" }}
{{- $ := first . }}
{{- $path := printf "/%s/admission/%s" ($.token | default "TOKEN") (last .) }}
    clientConfig:
      {{- if $.service }}
      service: {{ merge (dict "path" $path) $.service | toJson }}
      {{- else }}
      url: {{ print (trimSuffix "/" $.url) $path "/" $.cluster | quote }}
      {{- end }}
      {{- with $.ca }}
      caBundle: {{ . }}
      {{- end }}
{{- end }}

{{- define "quorate.quotaRules" }}
    rules:
      - apiGroups: [autoscaling.x-k8s.io]
        apiVersions: ["*"]
        resources: [capacityquotas]
        operations: [{{ last . }}]
      {{- if (first .).service }}
      - apiGroups: [quorate.dev]
        apiVersions: ["*"]
        resources: [fleetquotas]
        operations: [{{ last . }}]
      {{- end }}
{{- end }}

{{/*
Takes the root, the configurations as text, and the cluster's name. With injectToken it moves their webhooks to an
annotation, from which the service writes them with the token. The chart then owns no field that the service changes.
*/}}
{{- define "quorate.configurations" -}}
{{- $cluster := last . }}
{{- if (first .).Values.webhooks.injectToken }}
  {{- range rest (splitList "\n---\n" (index . 1)) }}
    {{- $configuration := fromYaml . }}
    {{- $_ := set $configuration.metadata.annotations "quorate.dev/inject-token" $cluster }}
    {{- $_ = set $configuration.metadata.annotations "quorate.dev/webhooks" (toJson $configuration.webhooks) }}
---
{{ omit $configuration "webhooks" | toYaml }}
  {{- end }}
{{- else }}
{{ index . 1 }}
{{- end }}
{{- end }}

{{/* What the service needs for injectToken, as a ClusterRole's rules. Takes the root. */}}
{{- define "quorate.injectionRules" }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames:
      {{- range list "quotas" "nodeclaims" "scale" "scale-down" }}
      - {{ $.Release.Name }}-{{ . }}
      {{- end }}
    verbs: [patch]
{{- end }}
