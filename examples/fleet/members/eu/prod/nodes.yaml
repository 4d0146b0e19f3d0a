apiVersion: v1
kind: Node
metadata:
  name: gpu-a
  labels: { pool: gpu }
spec:
  providerID: metal3://eu/gpu-a
status:
  capacity: { cpu: 48, nvidia.com/gpu: 4 }
---
apiVersion: v1
kind: Node
metadata:
  name: h100-1
  labels: { gpu: h100 }
spec:
  providerID: metal3://eu/h100-1
status:
  capacity: { cpu: 192, nvidia.com/gpu: 8 }
