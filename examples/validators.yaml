# Two autoscalers' opinions of quotas. A generation is valid only if both accept it.
- name: cluster-autoscaler
  policy:
    allowedResources: [nodes, cpu, memory, nvidia.com/gpu]

- name: karpenter
  policy:
    # Karpenter cannot know these before a node has launched.
    deniedLabelKeys: [kubernetes.io/hostname, topology.k8s.aws/*]
    rules:
      - expression: size(object.spec.limits.resources) > 0
        message: a quota must limit something
