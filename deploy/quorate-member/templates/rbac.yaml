{{- $name := print .Release.Name "-member" }}
{{- with .Values.rbac }}
{{- if .enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas], verbs: [list, watch] }
  - { apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, watch] }
  - { apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch] }
  # Its uid is the cluster's identity.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
  # For the Events of denials. An Event needs its object's uid.
  - { apiGroups: [""], resources: [events], verbs: [get, create, patch] }
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get] }
  {{- if .writeStatus }}
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas/status], verbs: [patch] }
  {{- end }}
  {{- if .publishLimits }}
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch, patch] }
  # Karpenter's FailedScheduling Events are the only sign of a pool that its limits have stopped.
  - { apiGroups: [""], resources: [events], verbs: [list, watch] }
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas], verbs: [create, patch, delete] }
  {{- end }}
  {{- if $.Values.webhooks.injectToken }}{{ include "quorate.injectionRules" $ }}{{ end }}
  {{- if ne .assignments "none" }}
  - { apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, create, patch] }
  {{- end }}
  {{- if eq .assignments "delete" }}
  - { apiGroups: [""], resources: [namespaces], verbs: [delete] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: {{ .subjects | default (list (dict "kind" "ServiceAccount" "namespace" $.Release.Namespace "name" $name)) | toJson }}
{{- if not .subjects }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
{{- end }}
