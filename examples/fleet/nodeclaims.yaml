# Karpenter's claim for the GPU node. The two have one provider id, so they count once.
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: gpu-x7k2p
  labels:
    karpenter.sh/nodepool: gpu
spec:
  nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
  requirements:
    - { key: node.kubernetes.io/instance-type, operator: In, values: [g5.12xlarge] }
status:
  providerID: aws:///eu-west-1a/i-0a1b2c3d4e5f60001
  nodeName: gpu-1
  capacity: { cpu: 48, memory: 192Gi, nvidia.com/gpu: 4 }
