case: an ask that names a type and gives no size
types: [{ name: p5.48xlarge, capacity: { cpu: 192, memory: 2Ti, nvidia.com/gpu: 8 } }]
steps:
  - put: [{ kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }]
  - reserve:
      {
        id: a,
        asks:
          [{ node: { labels: { node.kubernetes.io/instance-type: p5.48xlarge } }, count: 100, minCount: 1 }],
      }
    gets: [2]
---
case: an ask that leaves out a label of its type
types: [{ name: m7g.large, capacity: { cpu: 2, memory: 8Gi }, labels: { kubernetes.io/arch: arm64 } }]
steps:
  - put:
      - {
          kind: CapacityQuota,
          name: arm,
          spec:
            { selector: { matchLabels: { kubernetes.io/arch: arm64 } }, limits: { resources: { nodes: 2 } } },
        }
  - reserve:
      id: a
      asks:
        [
          {
            node: { labels: { node.kubernetes.io/instance-type: m7g.large }, capacity: { cpu: "2" } },
            count: 5,
            minCount: 1,
          },
        ]
    gets: [2]
---
case: an ask for an unknown type, with no size
steps:
  - put: [{ kind: CapacityQuota, name: cpus, spec: { limits: { resources: { cpu: 16 } } } }]
  - reserve:
      {
        id: a,
        asks: [{ node: { labels: { node.kubernetes.io/instance-type: new.huge } }, count: 10, minCount: 1 }],
      }
    gets: [0]
---
case: a launched claim reports less memory than its machine has
types: [{ name: m5.2xlarge, capacity: { cpu: 8, memory: 32Gi } }]
steps:
  - put:
      - { kind: CapacityQuota, name: memory, spec: { limits: { resources: { memory: 312Gi } } } }
      - kind: NodeClaim
        name: a
        labels: { node.kubernetes.io/instance-type: m5.2xlarge }
        spec:
          { requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [m5.2xlarge] }] }
        status: { providerID: "aws:///eu-west-1a/i-0a", capacity: { cpu: 8, memory: 30310Mi } }
  - held: { quota: memory, is: { memory: 32Gi } }
---
case: a resource that only the catalogue knows
types: [{ name: i4i.xlarge, capacity: { cpu: 4, memory: 32Gi, example.com/licence: 4 } }]
steps:
  - put:
      - { kind: CapacityQuota, name: licences, spec: { limits: { resources: { example.com/licence: 8 } } } }
      - kind: NodeClaim
        name: a
        labels: { node.kubernetes.io/instance-type: i4i.xlarge }
        spec:
          { requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [i4i.xlarge] }] }
        status: { providerID: "aws:///eu-west-1a/i-0a", capacity: { cpu: 4, memory: 30Gi } }
      - kind: Node
        name: a
        labels: { node.kubernetes.io/instance-type: i4i.xlarge }
        spec: { providerID: "aws:///eu-west-1a/i-0a" }
        status: { capacity: { cpu: 4, memory: 31Gi } }
  - held: { quota: licences, is: { example.com/licence: 4 } }
---
case: a time-sliced node
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 8 } } } }
      - kind: Node
        name: a
        labels:
          node.kubernetes.io/instance-type: g5.12xlarge
          nvidia.com/gpu.count: "4"
          nvidia.com/gpu.replicas: "4"
          nvidia.com/gpu.sharing-strategy: time-slicing
        status: { capacity: { cpu: 48, memory: 186Gi, nvidia.com/gpu: 16 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 4 } }
---
case: an odd node that has gone
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 64 } } } }
      - {
          kind: Node,
          name: odd,
          labels: &g5 { node.kubernetes.io/instance-type: g5.12xlarge },
          status: { capacity: { cpu: 48, nvidia.com/gpu: 16 } },
        }
      - { kind: Node, name: plain, labels: *g5, status: { capacity: { cpu: 48, nvidia.com/gpu: 4 } } }
  - delete: [Node/odd]
  - put:
      [
        {
          kind: NodeClaim,
          name: next,
          spec:
            {
              requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [g5.12xlarge] }],
            },
        },
      ]
  - held: { quota: gpus, is: { nvidia.com/gpu: 8 } }
---
case: GPUs that are published as a ResourceSlice
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 2 } } } }
      - { kind: Node, name: a, status: { capacity: { cpu: 24, memory: 96Gi } } }
      - kind: ResourceSlice
        name: a-gpu
        spec:
          driver: gpu.nvidia.com
          nodeName: a
          pool: { name: a, generation: 1, resourceSliceCount: 1 }
          devices:
            - { name: gpu-0, attributes: { type: { string: gpu } } }
            - { name: gpu-1, attributes: { type: { string: gpu } } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 2 } }
---
case: a Cluster API group that names a GPU type, and whose annotations leave the GPUs out
cluster: eu/prod
types: [{ name: p4d.24xlarge, capacity: { cpu: 96, memory: 1152Gi, nvidia.com/gpu: 8 } }]
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 8 } } } }
      - kind: MachineDeployment
        namespace: eu
        name: gpu
        annotations:
          capacity.cluster-autoscaler.kubernetes.io/cpu: "96"
          capacity.cluster-autoscaler.kubernetes.io/memory: 1152Gi
          capacity.cluster-autoscaler.kubernetes.io/labels: node.kubernetes.io/instance-type=p4d.24xlarge
        spec: { clusterName: prod, replicas: 10 }
  - held: { quota: gpus, is: { nvidia.com/gpu: 80 } }
---
case: a label that Cluster API will copy from the Machine's template to the Node
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - {
          kind: CapacityQuota,
          name: batch,
          spec:
            {
              selector: { matchLabels: &pool { node.cluster.x-k8s.io/pool: batch } },
              limits: { resources: { nodes: 3 } },
            },
        }
      - kind: MachineDeployment
        namespace: eu
        name: batch
        annotations:
          {
            capacity.cluster-autoscaler.kubernetes.io/cpu: "8",
            capacity.cluster-autoscaler.kubernetes.io/memory: 32Gi,
          }
        spec: { clusterName: prod, replicas: 3, template: { metadata: { labels: *pool } } }
  - held: { quota: batch, is: { nodes: 3 } }
---
case: a claim of EKS Auto Mode, under a quota on one of its type labels
types:
  [{ name: c6i.large, capacity: { cpu: 2, memory: 4Gi }, labels: { karpenter.k8s.aws/instance-category: c } }]
steps:
  - put:
      - {
          kind: CapacityQuota,
          name: c,
          spec:
            {
              selector: { matchLabels: { eks.amazonaws.com/instance-category: c } },
              limits: { resources: { cpu: 8 } },
            },
        }
      - kind: NodeClaim
        name: a
        spec:
          nodeClassRef: { group: eks.amazonaws.com, kind: NodeClass, name: default }
          requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [c6i.large] }]
  - held: { quota: c, is: { cpu: 2 } }
---
case: one type name for machines of many sizes
steps:
  - put:
      - { kind: CapacityQuota, name: cpus, spec: { limits: { resources: { cpu: 128 } } } }
      - {
          kind: Node,
          name: a,
          labels: &flex { node.kubernetes.io/instance-type: VM.Standard.E4.Flex },
          status: { capacity: { cpu: 2, memory: 8Gi } },
        }
      - { kind: Node, name: b, labels: *flex, status: { capacity: { cpu: 64, memory: 256Gi } } }
  - put:
      - kind: NodeClaim
        name: c
        labels: *flex
        spec:
          {
            requirements:
              [{ key: node.kubernetes.io/instance-type, operator: In, values: [VM.Standard.E4.Flex] }],
          }
        status: { providerID: ocid1.instance.oc1..c, capacity: { cpu: 4, memory: 16Gi } }
  - held: { quota: cpus, is: { cpu: 70 } }
---
case: a CPU node does not keep a wide slot's GPUs, and a node of an unknown type does
types: [{ name: c5.large, capacity: { cpu: 2, memory: 4Gi } }]
steps:
  - put: [{ kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }]
  - reserve:
      id: a
      asks:
        [
          {
            node:
              {
                capacity: { cpu: "96", nvidia.com/gpu: "8" },
                undecidedLabels: [{ key: node.kubernetes.io/instance-type }],
              },
            count: 2,
          },
        ]
    gets: [2]
  - put:
      - {
          kind: Node,
          name: a,
          labels: { node.kubernetes.io/instance-type: c5.large },
          status: { capacity: { cpu: 2 } },
        }
      - {
          kind: Node,
          name: b,
          labels: { node.kubernetes.io/instance-type: p4d.24xlarge },
          status: { capacity: { cpu: 96 } },
        }
  - held: { quota: gpus, is: { nvidia.com/gpu: 8 } }
---
case: a CPU node does not keep the GPUs of a neighbour in its group
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - {
          kind: MachinePool,
          namespace: eu,
          name: mixed,
          spec: { clusterName: prod, replicas: 2, providerIDList: ["aws:///a/i-1", "aws:///a/i-2"] },
        }
      - {
          kind: Node,
          name: a,
          labels: { node.kubernetes.io/instance-type: g5.xlarge },
          spec: { providerID: "aws:///a/i-1" },
          status: { capacity: { cpu: 4, nvidia.com/gpu: 1 } },
        }
  - held: { quota: gpus, is: { nvidia.com/gpu: 2 } }
  - put:
      [
        {
          kind: Node,
          name: b,
          labels: { node.kubernetes.io/instance-type: m5.xlarge },
          spec: { providerID: "aws:///a/i-2" },
          status: { capacity: { cpu: 4 } },
        },
      ]
  - held: { quota: gpus, is: { nvidia.com/gpu: 1 } }
---
case: an ask cannot have fewer CPUs or devices than its type, and its memory stands
types: [{ name: g5.12xlarge, capacity: { cpu: 48, memory: 192Gi, nvidia.com/gpu: 4 } }]
steps:
  - put:
      [
        {
          kind: CapacityQuota,
          name: all,
          spec: { limits: { resources: { cpu: 999, memory: 999Gi, nvidia.com/gpu: 99 } } },
        },
      ]
  - &ask
    reserve:
      id: a
      asks:
        [
          {
            node:
              {
                labels: { node.kubernetes.io/instance-type: g5.12xlarge },
                capacity: { cpu: "1", memory: 186Gi, nvidia.com/gpu: "0" },
              },
            count: 1,
          },
        ]
    gets: [1]
  - *ask
  - held: { quota: all, is: { cpu: 48, memory: 186Gi, nvidia.com/gpu: 4 } }
---
case: a node whose driver has yet to start does not teach that its type has no GPUs
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - {
          kind: Node,
          name: old,
          labels: &p4 { node.kubernetes.io/instance-type: p4 },
          status: { capacity: { cpu: 96, nvidia.com/gpu: 8 } },
        }
      - { kind: Node, name: new, labels: *p4, status: { capacity: { cpu: 96 } } }
  - delete: [Node/old]
  - room: { node: { labels: *p4 }, is: 1 }
  - wait: 1200
  - held: { quota: gpus, is: { nvidia.com/gpu: 0 } }
---
case: a slot grows when its type turns out to have more than the ask said
steps:
  - put: [{ kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }]
  - reserve:
      {
        id: a,
        asks:
          [
            {
              node: { labels: &p4 { node.kubernetes.io/instance-type: p4 }, capacity: { cpu: "96" } },
              count: 2,
            },
          ],
      }
    gets: [2]
  - put:
      [
        {
          kind: Node,
          name: a,
          labels: *p4,
          annotations: { quorate.dev/reservation: a },
          status: { capacity: { cpu: 96, nvidia.com/gpu: 8 } },
        },
      ]
  - held: { quota: gpus, is: { nvidia.com/gpu: 16 } }
---
case: GPUs go on counting while their device plug-in is down
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - { kind: Node, name: a, status: { capacity: { cpu: 96, nvidia.com/gpu: 8 } } }
  - wait: 3600
  - put: [{ kind: Node, name: a, status: { capacity: { cpu: 96, nvidia.com/gpu: 0 } } }]
  - held: { quota: gpus, is: { nvidia.com/gpu: 8 } }
---
case: GPUs that are attached to one N1 machine are not its type's
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 1 } } } }
      - {
          kind: Node,
          name: a,
          labels: &n1 { node.kubernetes.io/instance-type: n1-standard-8 },
          status: { capacity: { cpu: 8, nvidia.com/gpu: 1 } },
        }
      - { kind: Node, name: b, labels: *n1, status: { capacity: { cpu: 8 } } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 1 } }
  - reserve: { id: a, asks: [{ node: { labels: *n1, capacity: { cpu: "8" } }, count: 3 }] }
    gets: [3]
---
case: a node that shares its GPUs under another name
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels: { nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "4" }
        status: { capacity: { cpu: 96, nvidia.com/gpu.shared: 8 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 2 } }
---
case: a node with two models of GPU, of which the label counts one
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels: { nvidia.com/gpu.count: "1", nvidia.com/gpu.replicas: "1" }
        status: { capacity: { cpu: 96, nvidia.com/gpu: 4 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 4 } }
---
case: a node with some GPUs cut into MIG partitions
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels: { nvidia.com/gpu.count: "8", nvidia.com/gpu.replicas: "1" }
        status: { capacity: { cpu: 96, nvidia.com/gpu: 6, nvidia.com/mig-1g.5gb: 14 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 8 } }
---
case: an EC2 node that offers its MIG partitions as GPUs
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels: { nvidia.com/gpu.count: "56", karpenter.k8s.aws/instance-gpu-count: "8" }
        status: { capacity: { cpu: 96, nvidia.com/gpu: 56 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 8 } }
---
case: an EC2 node with a fraction of a GPU
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels: { karpenter.k8s.aws/instance-gpu-count: "0" }
        status: { capacity: { cpu: 96, nvidia.com/gpu: 1 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 1 } }
---
case: a GKE node that shares MIG partitions
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - kind: Node
        name: a
        labels:
          {
            cloud.google.com/gke-gpu-sharing-strategy: "time-sharing",
            cloud.google.com/gke-max-shared-clients-per-gpu: "3",
            cloud.google.com/gke-gpu-partition-size: "1g.5gb",
          }
        status: { capacity: { cpu: 96, nvidia.com/gpu: 42 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 2 } }
---
case: an ask for shared GKE nodes, whose GPUs may be physical ones
steps:
  - put: [{ kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 8 } } } }]
  - room:
      node:
        labels:
          {
            cloud.google.com/gke-gpu-sharing-strategy: "mps",
            cloud.google.com/gke-max-shared-clients-per-gpu: "4",
          }
        capacity: { cpu: "48", nvidia.com/gpu: "4" }
      is: 2
---
case: a claim of Karpenter's AWS provider for an unknown type, under a quota on one of its type labels
steps:
  - put:
      - kind: CapacityQuota
        name: some
        spec:
          selector: { matchLabels: { karpenter.k8s.aws/instance-capability-flex: "true" } }
          limits: { resources: { nodes: 8 } }
      - kind: NodeClaim
        name: a
        spec:
          nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
          requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [m7i-flex.large] }]
  - held: { quota: some, is: { nodes: 1 } }
---
case: a claim of AKS for an unknown type, under a quota on one of its type labels
steps:
  - put:
      - kind: CapacityQuota
        name: some
        spec:
          selector: { matchLabels: { kubernetes.azure.com/sku-cpu: "2" } }
          limits: { resources: { nodes: 8 } }
      - kind: NodeClaim
        name: a
        spec:
          nodeClassRef: { group: karpenter.azure.com, kind: AKSNodeClass, name: default }
          requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [Standard_D2s_v5] }]
  - held: { quota: some, is: { nodes: 1 } }
---
case: a claim of Karpenter's GCP provider for an unknown type, under a quota on one of its type labels
steps:
  - put:
      - kind: CapacityQuota
        name: some
        spec:
          selector: { matchLabels: { cloud.google.com/gke-accelerator: "nvidia-l4" } }
          limits: { resources: { nodes: 8 } }
      - kind: NodeClaim
        name: a
        spec:
          nodeClassRef: { group: karpenter.k8s.gcp, kind: GCENodeClass, name: default }
          requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [g2-standard-4] }]
  - held: { quota: some, is: { nodes: 1 } }
---
case: GKE's label for a GPU follows from a G2 type, and not from an N1 type
steps:
  - put:
      - kind: CapacityQuota
        name: accelerated
        spec:
          selector: { matchExpressions: [{ key: cloud.google.com/gke-accelerator, operator: Exists }] }
          limits: { resources: { nodes: 3 } }
      - kind: Node
        name: a
        labels:
          { node.kubernetes.io/instance-type: g2-standard-4, cloud.google.com/gke-accelerator: nvidia-l4 }
        status: { capacity: { cpu: 4, nvidia.com/gpu: 1 } }
      - kind: Node
        name: b
        labels:
          {
            node.kubernetes.io/instance-type: n1-standard-4,
            cloud.google.com/gke-accelerator: nvidia-tesla-t4,
          }
        status: { capacity: { cpu: 4, nvidia.com/gpu: 1 } }
  - room: { node: { labels: { node.kubernetes.io/instance-type: g2-standard-4 } }, is: 1 }
  - room: { node: { labels: { node.kubernetes.io/instance-type: n1-standard-4 } }, is: 1000 }
---
case: a Node whose claim has gone while it was starting does not teach its type
steps:
  - put:
      - { kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 16 } } } }
      - {
          kind: NodeClaim,
          name: a,
          labels: &p4 { node.kubernetes.io/instance-type: p4 },
          status: { nodeName: a, capacity: { cpu: 96, nvidia.com/gpu: 8 } },
        }
      - { kind: Node, name: a, labels: *p4, status: { capacity: { cpu: 96 } } }
  - wait: 1
  - delete: [NodeClaim/a, Node/a]
  - room: { node: { labels: *p4 }, is: 2 }
---
case: a label that was changed by hand on a group's only node is not expected on its next
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - {
          kind: CapacityQuota,
          name: not-blue,
          spec:
            {
              selector: { matchExpressions: [{ key: team, operator: NotIn, values: [blue] }] },
              limits: { resources: { nodes: 9 } },
            },
        }
      - {
          kind: MachinePool,
          namespace: eu,
          name: pool,
          spec: { clusterName: prod, replicas: 2, providerIDList: ["test://a"] },
        }
      - { kind: Node, name: a, spec: { providerID: "test://a" }, status: { capacity: { cpu: 4 } } }
      - {
          kind: Node,
          name: a,
          labels: { team: blue },
          spec: { providerID: "test://a" },
          status: { capacity: { cpu: 4 } },
        }
  - held: { quota: not-blue, is: { nodes: 1 } }
