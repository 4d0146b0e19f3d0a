{{- /* What callers may do. None of these is bound to anybody here. */}}
{{- if .Values.auth.enabled }}
{{- range $role := list "reader" "autoscaler" "admin" "metrics" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
rules:
  {{- if eq $role "metrics" }}
  - { nonResourceURLs: [/metrics], verbs: [get] }
  {{- else }}
  - { apiGroups: [quorate.dev], resources: [inventories], verbs: [list] }
  {{- end }}
  {{- if has $role (list "autoscaler" "admin") }}
  - { apiGroups: [quorate.dev], resources: [validators], verbs: [update] }
  - { apiGroups: [quorate.dev], resources: [reservations], verbs: [create] }
  {{- end }}
  {{- if eq $role "admin" }}
  - { apiGroups: [quorate.dev], resources: [validators, reservations], verbs: [delete] }
  - { apiGroups: [quorate.dev], resources: [backups], verbs: [get, update] }
  - { apiGroups: [quorate.dev], resources: [bypasses], verbs: [create, delete] }
  {{- end }}
{{- end }}
{{- end }}
