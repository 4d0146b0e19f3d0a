# Four general nodes in two zones, and one GPU node.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: general-1
      labels:
        node.kubernetes.io/instance-type: c5.large
        topology.kubernetes.io/zone: eu-west-1a
    status:
      capacity: { cpu: 2, memory: 4Gi }
  - metadata:
      name: general-2
      labels:
        node.kubernetes.io/instance-type: c5.large
        topology.kubernetes.io/zone: eu-west-1a
    status:
      capacity: { cpu: 2, memory: 4Gi }
  - metadata:
      name: general-3
      labels:
        node.kubernetes.io/instance-type: c5.large
        topology.kubernetes.io/zone: eu-west-1b
    status:
      capacity: { cpu: 2, memory: 4Gi }
  - metadata:
      name: general-4
      labels:
        node.kubernetes.io/instance-type: c5.large
        topology.kubernetes.io/zone: eu-west-1b
    status:
      capacity: { cpu: 2, memory: 4Gi }
  - metadata:
      name: gpu-1
      labels:
        karpenter.sh/nodepool: gpu
        node.kubernetes.io/instance-type: g5.12xlarge
        topology.kubernetes.io/zone: eu-west-1a
    spec:
      providerID: aws:///eu-west-1a/i-0a1b2c3d4e5f60001
    status:
      capacity: { cpu: 48, memory: 192Gi, nvidia.com/gpu: 4 }
