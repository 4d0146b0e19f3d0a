# Two inventories, which together are the ClusterSet "production". Each has a cluster called "prod".
apiVersion: v1
kind: NamespaceList
items:
  - metadata:
      name: eu
      labels: { clusterset.multicluster.x-k8s.io: production }
  - metadata:
      name: us
      labels: { clusterset.multicluster.x-k8s.io: production }
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ClusterProfile
metadata:
  namespace: eu
  name: prod
  labels: { env: prod, site: on-premises }
spec:
  displayName: Frankfurt
  clusterManager: { name: cluster-api }
status:
  version: { kubernetes: v1.34.1 }
  properties: [{ name: gpu-hour-price, value: "1.10" }]
  conditions: [{ type: ControlPlaneHealthy, status: "True" }]
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ClusterProfile
metadata:
  namespace: us
  name: prod
  labels: { env: prod, site: cloud }
spec:
  displayName: Virginia
  clusterManager: { name: platform-team }
status:
  version: { kubernetes: v1.33.4 }
  properties: [{ name: gpu-hour-price, value: "1.45" }]
  conditions: [{ type: ControlPlaneHealthy, status: "True" }]
---
# It has no folder under members/, so it is listed but not watched.
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ClusterProfile
metadata:
  namespace: us
  name: edge
  labels: { site: on-premises }
spec:
  displayName: Denver warehouse
  clusterManager: { name: platform-team }
status:
  version: { kubernetes: v1.31.9 }
  conditions: [{ type: ControlPlaneHealthy, status: "True" }]
