# What the service itself may do.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "quorate.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch] }
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas], verbs: [list, watch] }
  - { apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, watch] }
  - { apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch] }
  - { apiGroups: [multicluster.x-k8s.io], resources: [clusterprofiles], verbs: [list, watch] }
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinesets, machinepools, machines]
    verbs: [list, watch]
  # Each provider has its own kinds of machine template.
  - { apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [list, watch] }
  - { apiGroups: [quorate.dev], resources: [fleetquotas, serviceclusterassignments], verbs: [list, watch] }
  # For the Events of denials. An Event needs its object's uid.
  - { apiGroups: [""], resources: [events], verbs: [get, create, patch] }
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get] }
  - { apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinesets, machinepools], verbs: [get] }
  {{- if .Values.auth.enabled }}
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
  {{- end }}
  {{- if .Values.writeStatus }}
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas/status], verbs: [patch] }
  - { apiGroups: [quorate.dev], resources: [fleetquotas/status], verbs: [patch] }
  {{- end }}
  {{- if .Values.publishLimits }}
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch, patch] }
  # Karpenter's FailedScheduling Events are the only sign of a pool that its limits have stopped.
  - { apiGroups: [""], resources: [events], verbs: [list, watch] }
  - { apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas], verbs: [create, patch, delete] }
  {{- end }}
  {{- if and .Values.members.watch .Values.members.readSecrets (not .Values.members.secretNamespaces) }}
  - { apiGroups: [""], resources: [secrets], verbs: [list, watch] }
  {{- end }}
  {{- if .Values.members.argocdNamespace }}
  # Argo CD's in-cluster Secret makes the hub a member, and a member is known by the uid of this namespace.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
  {{- end }}
  {{- if .Values.webhooks.injectToken }}{{ include "quorate.injectionRules" . }}{{ end }}
  {{- if .Values.members.assignNamespaces }}
  - { apiGroups: [quorate.dev], resources: [serviceclusterassignments], verbs: [create, patch, delete] }
  - { apiGroups: [quorate.dev], resources: [serviceclusterassignments/status], verbs: [patch] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }} }
subjects:
  - { kind: ServiceAccount, namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }} }
{{- range append (.Values.members.secretNamespaces | default list) .Values.members.argocdNamespace | compact | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $.Release.Name }}-secrets
  namespace: {{ quote . }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [list, watch] }
  {{- if eq . $.Values.members.argocdNamespace }}
  # For the ApplicationSet generator.
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [list] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $.Release.Name }}-secrets
  namespace: {{ quote . }}
  labels: {{- include "quorate.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $.Release.Name }}-secrets }
subjects:
  - { kind: ServiceAccount, namespace: {{ $.Release.Namespace }}, name: {{ $.Release.Name }} }
{{- end }}
