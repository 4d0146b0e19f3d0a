apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: { pool: gpu, topology.kubernetes.io/region: us-east-1 }
spec:
  providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60002
status:
  capacity: { cpu: 48, nvidia.com/gpu: 4 }
---
apiVersion: v1
kind: Node
metadata:
  name: h100-1
  labels: { gpu: h100, topology.kubernetes.io/region: us-east-1 }
spec:
  providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60003
status:
  capacity: { cpu: 192, nvidia.com/gpu: 8 }
