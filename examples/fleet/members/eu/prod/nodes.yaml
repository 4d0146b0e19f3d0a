apiVersion: v1
kind: Node
metadata:
  name: gpu-a
  labels: { pool: gpu }
spec:
  providerID: metal3://eu/gpu-a
status:
  capacity: { cpu: 48, nvidia.com/gpu: 4 }
