# The service's own rights, for an install without the charts. Some flags need more:
#
#   --auth kubernetes  On the hub, create tokenreviews and subjectaccessreviews.
#   --publish-limits   In each enforced cluster, list, watch and patch nodepools; list and watch events; and create,
#                      patch and delete capacityquotas.
#   --watch-members    On the hub, list and watch secrets, or only in each of --secret-namespaces. In a member, get
#                      the namespace kube-system.
#   --argocd-namespace In that namespace, list and watch secrets. In a member, and on the hub if Argo CD has a Secret
#                      for it, get the namespace kube-system.
#
# It also gets /apis/* and /readyz, which Kubernetes allows every authenticated user by default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate
rules:
  # Any watched cluster
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacityquotas]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, watch]
  # Without this the cluster has the problem ResourceSlicesUnreadable, and grants go on.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list, watch]
  # For the Events of denials. Only the hub has machine groups.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets, machinepools]
    verbs: [get]
  # Any watched cluster, with --write-status
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacityquotas/status]
    verbs: [patch]
  # The hub besides
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [multicluster.x-k8s.io]
    resources: [clusterprofiles]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinesets, machinepools, machines]
    verbs: [list, watch]
  # Without this the hub has the problem FleetQuotasUnreadable, and only those that were read before are enforced.
  - apiGroups: [quorate.dev]
    resources: [fleetquotas]
    verbs: [list, watch]
  # With --write-status
  - apiGroups: [quorate.dev]
    resources: [fleetquotas/status]
    verbs: [patch]
  # Without this the hub has the problem AssignmentsUnreadable, and grants go on.
  - apiGroups: [quorate.dev]
    resources: [serviceclusterassignments]
    verbs: [list, watch]
  # Machine templates. Without this the hub has the problem TemplatesUnreadable, and grants go on.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [list, watch]
---
# On the hub, with --assign-namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-assignments
rules:
  - apiGroups: [quorate.dev]
    resources: [serviceclusterassignments]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [quorate.dev]
    resources: [serviceclusterassignments/status]
    verbs: [patch]
---
# In a member, with --assign-namespaces, for the credentials of each name that takes assignments. Those of another
# name of the same cluster are never used. Leave out "delete" if the inventory's policy is "retain".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-assigned-namespaces
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch, delete]
