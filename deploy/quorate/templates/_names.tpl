{{- define "quorate.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root and a suffix for the name. */}}
{{- define "quorate.metadata" -}}
{{- $ := first . -}}
name: {{ $.Release.Name }}{{ last . }}
namespace: {{ $.Release.Namespace }}
labels: {{- include "quorate.labels" $ | nindent 2 }}
{{- end }}

{{/* Takes the root and "server" or "redis". */}}
{{- define "quorate.selector" -}}
app.kubernetes.io/name: quorate
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "quorate.host" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "quorate.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print .Release.Name "-tls") }}
{{- end }}
