apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: c5-large
spec:
  selector:
    matchLabels:
      node.kubernetes.io/instance-type: c5.large
  limits:
    resources:
      nodes: 10
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: cluster-wide
spec:
  limits:
    resources:
      cpu: 128
      memory: 512Gi
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: gpus
spec:
  selector:
    matchLabels:
      karpenter.sh/nodepool: gpu
  limits:
    resources:
      nvidia.com/gpu: 8
