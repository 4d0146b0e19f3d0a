{{/*
Sets .Values.secrets, once for all templates, since each call of a generator gives something new.
Whatever the cluster already has is kept. Certificates and their keys are in base64.
*/}}
{{- define "quorate.secrets" -}}
{{- if not .Values.secrets }}
  {{- $secrets := dict }}
  {{- $_ := set .Values "secrets" $secrets }}
  {{- $name := .Release.Name }}
  {{- $namespace := .Release.Namespace }}

  {{- $tls := lookup "v1" "Secret" $namespace (include "quorate.tlsSecret" .) }}
  {{- if .Values.tls.existingSecret }}
    {{- $_ = set $secrets "ca" (.Values.tls.ca | b64enc | default (dig "data" "ca.crt" "" $tls)) }}
  {{- else }}
    {{- $authority := (lookup "v1" "Secret" $namespace (print $name "-authority")).data }}
    {{- if not $authority }}
      {{- $made := genCA (print $name "-authority") 3650 }}
      {{- $authority = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
    {{- end }}
    {{- $ca := get $authority "tls.crt" }}
    {{- $host := include "quorate.host" . }}
    {{- /* localhost is for kubectl port-forward. */}}
    {{- $names := concat (list $host (print $host ".cluster.local") (print $name "." $namespace) $name "localhost") .Values.tls.extraNames }}
    {{- $covers := concat $names .Values.tls.extraIPs | join "," }}
    {{- $certificate := $tls.data }}
    {{- if or (ne $covers (dig "metadata" "annotations" "quorate.dev/names" "" $tls)) (ne $ca (dig "data" "ca.crt" "" $tls)) }}
      {{- $made := genSignedCert $host .Values.tls.extraIPs $names 3650 (buildCustomCert $ca (get $authority "tls.key")) }}
      {{- $certificate = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) "ca.crt" $ca }}
    {{- end }}
    {{- $_ = merge $secrets (dict "ca" $ca "authority" $authority "certificate" $certificate "covers" $covers) }}
  {{- end }}

  {{- if .Values.webhooks.token }}
    {{- $_ = set $secrets "token" .Values.webhooks.token }}
  {{- else if .Values.webhooks.enabled }}
    {{- $key := lookup "v1" "Secret" $namespace (.Values.webhooks.keySecret | default (print $name "-webhook-key")) | dig "data" "key" "" | b64dec }}
    {{- if not (or $key .Values.webhooks.keySecret) }}
      {{- $key = randAlphaNum 64 }}
    {{- end }}
    {{- if $key }}
      {{- /* The service reads a key without its line end. */}}
      {{- $token := print (regexReplaceAll "\r?\n$" $key "") "/local" | sha256sum | trunc 32 }}
      {{- $_ = merge $secrets (dict "key" $key "token" $token) }}
    {{- end }}
  {{- end }}

  {{- $password := lookup "v1" "Secret" $namespace (print $name "-redis") | dig "data" .Values.redis.passwordSecret.key "" | b64dec }}
  {{- $_ = set $secrets "password" ($password | default (randAlphaNum 48)) }}
{{- end }}
{{- end }}
