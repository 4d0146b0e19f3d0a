# One contract for 64 H100s, over the production clusters of both inventories.
apiVersion: quorate.dev/v1alpha1
kind: FleetQuota
metadata:
  name: h100
spec:
  clusters:
    inventories: [eu, us]
    selector:
      matchLabels: { env: prod }
  selector:
    matchLabels: { gpu: h100 }
  limits:
    resources: { nvidia.com/gpu: 64 }
  shares:
    - name: inference
      clusters: { inventories: [eu] }
      guaranteed:
        resources: { nvidia.com/gpu: 24 }
