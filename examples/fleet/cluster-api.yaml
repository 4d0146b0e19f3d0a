# Cluster API's side of eu/prod. This Cluster and the ClusterProfile of the same name are one cluster.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: { namespace: eu, name: prod }
status:
  conditions: [{ type: ControlPlaneAvailable, status: "True" }]
---
# It wants three machines and has two, so it holds room for the third.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  namespace: eu
  name: gpu
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: "48"
    capacity.cluster-autoscaler.kubernetes.io/gpu-count: "4"
    capacity.cluster-autoscaler.kubernetes.io/labels: pool=gpu
spec: { clusterName: prod, replicas: 3 }
status: { readyReplicas: 1 }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  namespace: eu
  name: gpu-a
  labels: { cluster.x-k8s.io/deployment-name: gpu }
spec: { clusterName: prod, providerID: "metal3://eu/gpu-a" }
status:
  phase: Running
  nodeRef: { name: gpu-a }
---
# It has no Node yet, and counts with its group's shape.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  namespace: eu
  name: gpu-b
  labels: { cluster.x-k8s.io/deployment-name: gpu }
spec: { clusterName: prod }
status: { phase: Provisioning }
