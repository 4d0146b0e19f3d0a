apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: gpus
spec:
  selector:
    matchLabels: { pool: gpu }
  limits:
    resources: { nvidia.com/gpu: 16 }
