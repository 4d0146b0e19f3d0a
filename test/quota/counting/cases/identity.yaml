case: Karpenter makes its machine through Cluster API
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - { kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }
      - {
          kind: NodeClaim,
          name: a,
          annotations: { cluster.x-k8s.io/machine: eu/workers-a },
          spec: { requirements: [] },
        }
      - { kind: MachineDeployment, namespace: eu, name: workers, spec: { clusterName: prod, replicas: 1 } }
      - kind: Machine
        namespace: eu
        name: workers-a
        labels: { cluster.x-k8s.io/deployment-name: workers, node.cluster.x-k8s.io/karpenter-member: "" }
        spec: { clusterName: prod }
  - held: { quota: all, is: { nodes: 1 } }
---
case: a Machine and its Node spell the provider id differently
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - { kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 9 } } } }
      - {
          kind: Machine,
          namespace: eu,
          name: a,
          spec: { clusterName: prod, providerID: "azure:////subscriptions/1/resourceGroups/PROD/vm/a" },
        }
      - {
          kind: Node,
          name: a,
          spec: { providerID: "azure:///subscriptions/1/resourcegroups/prod/vm/a" },
          status: &node { capacity: { cpu: 4 } },
        }
      - { kind: Machine, namespace: eu, name: b, spec: { clusterName: prod, providerID: "aws:////i-0b" } }
      - { kind: Node, name: b, spec: { providerID: "aws:///eu-west-1a/i-0b" }, status: *node }
  - held: { quota: all, is: { nodes: 2 } }
---
case: a cluster is moved in, and later out, by clusterctl
cluster: eu/prod
steps:
  - put:
      - &paused { kind: Cluster, namespace: eu, name: prod, spec: { paused: true } }
      - { kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 9 } } } }
      - { kind: MachineDeployment, namespace: eu, name: workers, spec: { clusterName: prod, replicas: 2 } }
      - { kind: Node, name: a, spec: { providerID: "test://a" }, status: &node { capacity: { cpu: 4 } } }
      - { kind: Node, name: b, spec: { providerID: "test://b" }, status: *node }
  - &two { held: { quota: all, is: { nodes: 2 } } }
  - put:
      [
        {
          kind: Machine,
          namespace: eu,
          name: a,
          labels: &of { cluster.x-k8s.io/deployment-name: workers },
          spec: { clusterName: prod, providerID: "test://a" },
        },
      ]
  - *two
  - put:
      - {
          kind: Machine,
          namespace: eu,
          name: b,
          labels: *of,
          spec: { clusterName: prod, providerID: "test://b" },
        }
      - { kind: Cluster, namespace: eu, name: prod }
  - *two
  - put: [*paused]
  - delete: [Machine/eu/a, Machine/eu/b]
  - *two
---
case: a paused group goes on holding room for the machines that it wanted
cluster: eu/prod
steps:
  - put:
      - { kind: Cluster, namespace: eu, name: prod }
      - { kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 9 } } } }
      - { kind: Node, name: by-hand, status: { capacity: { cpu: 4 } } }
      - { kind: MachineDeployment, namespace: eu, name: workers, spec: { clusterName: prod, replicas: 2 } }
      - { kind: Cluster, namespace: eu, name: prod, spec: { paused: true } }
  - held: { quota: all, is: { nodes: 3 } }
