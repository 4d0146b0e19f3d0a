{{- /* What callers may do. Only the account at the end is bound here. */}}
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
---
# For "quorate --context", when the kubeconfig has a client certificate and so no token to send. Only those who may make
# tokens in this namespace can use it, and they could take the service's own.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "quorate.metadata" (list . "-cli") | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-cli
  labels: {{- include "quorate.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-admin }
subjects:
  - { kind: ServiceAccount, namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }}-cli }
{{- end }}
