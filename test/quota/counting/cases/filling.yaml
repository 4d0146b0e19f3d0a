case: a small node names a reservation that also has a large slot
steps:
  - put: [{ kind: CapacityQuota, name: memory, spec: { limits: { resources: { memory: 80Gi } } } }]
  - reserve:
      id: a
      asks:
        - { node: { capacity: { cpu: "4", memory: 64Gi } }, count: 1 }
        - { node: &small { capacity: { cpu: "4", memory: 16Gi } }, count: 1 }
    gets: [1, 1]
  - put: [{ kind: Node, name: small, annotations: { quorate.dev/reservation: a }, status: *small }]
  - room: { node: *small, is: 0 }
---
case: a filled reservation is renewed while its node installs a driver
steps:
  - put: [{ kind: CapacityQuota, name: gpus, spec: { limits: { resources: { nvidia.com/gpu: 8 } } } }]
  - reserve:
      { id: a, ttl: 5s, asks: [{ node: &gpu { capacity: { cpu: "96", nvidia.com/gpu: "8" } }, count: 1 }] }
    gets: [1]
  - put:
      [
        {
          kind: Node,
          name: a,
          annotations: { quorate.dev/reservation: a },
          status: { capacity: { cpu: 96 } },
        },
      ]
  - renew: { id: a, ttl: 600s }
  - wait: 20
  - room: { node: *gpu, is: 0 }
---
case: a node is deleted and registers again
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - reserve: { id: a, asks: [{ node: &node { capacity: { cpu: "4" } }, count: 2 }] }
    gets: [2]
  - put: &first [{ kind: Node, name: a, spec: { providerID: "gce://p/z/a" }, status: *node }]
  - delete: [Node/a]
  - put: *first
  - room: { node: *node, is: 0 }
---
case: the node that is being replaced is relabelled out of the quota
flags: [--max-surge, "2"]
steps:
  - put:
      - {
          kind: CapacityQuota,
          name: cpus,
          spec: { selector: { matchLabels: &a { pool: a } }, limits: { resources: { cpu: 68 } } },
        }
      - { kind: Node, name: big, labels: *a, status: { capacity: { cpu: 64 } } }
      - { kind: Node, name: small, labels: *a, status: { capacity: { cpu: 4 } } }
  - reserve:
      { id: a, asks: [{ node: &big { labels: *a, capacity: { cpu: "64" } }, count: 1, replaces: [big] }] }
    gets: [1]
  - put:
      - {
          kind: Node,
          name: new,
          labels: *a,
          annotations: { quorate.dev/reservation: a },
          status: { capacity: { cpu: 64 } },
        }
      - { kind: Node, name: big, labels: { pool: retired }, status: { capacity: { cpu: 64 } } }
  - reserve: { id: b, asks: [{ node: *big, count: 1, replaces: [small] }] }
    gets: [0]
---
case: a node that could be for either of two unlike slots fills neither, until a later node settles it
steps:
  - put:
      - {
          kind: CapacityQuota,
          name: a,
          spec:
            {
              selector: { matchExpressions: [{ key: zone, operator: NotIn, values: [b] }] },
              limits: { resources: { nodes: 9 } },
            },
        }
      - {
          kind: CapacityQuota,
          name: gpus,
          spec: { limits: { resources: { nvidia.com/gpu: 9, memory: 900Gi } } },
        }
  - reserve:
      { id: gpu, asks: [{ node: { capacity: { cpu: "8", memory: 30Gi, nvidia.com/gpu: "1" } }, count: 1 }] }
    gets: [1]
  - reserve: { id: big, asks: [{ node: { capacity: &big { cpu: "8", memory: 32Gi } }, count: 1 }] }
    gets: [1]
  - put: [{ kind: Node, name: first, status: { capacity: *big } }]
  - held: { quota: a, is: { nodes: 3 } }
  - put: [{ kind: Node, name: second, status: { capacity: { cpu: 8, memory: 30Gi, nvidia.com/gpu: 1 } } }]
  - held: { quota: a, is: { nodes: 2 } }
  - held: { quota: gpus, is: { nvidia.com/gpu: 1, memory: 62Gi } }
---
case: a slot is released whose node was taken for another's
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - reserve: { id: slow, ttl: 600s, asks: [{ node: &node { capacity: { cpu: "4" } }, count: 1 }] }
    gets: [1]
  - reserve: { id: quick, ttl: 900s, asks: [{ node: *node, count: 1 }] }
    gets: [1]
  - put: [{ kind: Node, name: of-quick, status: *node }]
  - release: { id: quick }
  - room: { node: *node, is: 0 }
  - wait: 600
  - room: { node: *node, is: 1 }
---
case: a slot expires whose node was taken for another's, and has been deleted since
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - reserve: { id: slow, ttl: 60s, asks: [{ node: &node { capacity: { cpu: "4" } }, count: 1 }] }
    gets: [1]
  - reserve: { id: quick, ttl: 90s, asks: [{ node: *node, count: 1 }] }
    gets: [1]
  - put: [{ kind: Node, name: of-quick, status: *node }]
  - delete: [Node/of-quick]
  - renew: { id: slow, ttl: 600s }
  - wait: 100
  - room: { node: *node, is: 1 }
---
case: a node that names its reservation gets the slot back from one that only matched it
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 9 } } } }]
  - reserve: { id: a, ttl: 60s, asks: [{ node: &node { capacity: { cpu: "4" } }, count: 1 }] }
    gets: [1]
  - reserve: { id: b, asks: [{ node: *node, count: 1 }] }
    gets: [1]
  - put:
      - { kind: Node, name: of-b, status: *node }
      - { kind: Node, name: of-a, annotations: { quorate.dev/reservation: a }, status: *node }
  - held: { quota: all, is: { nodes: 2 } }
---
case: a node from before the grant is deleted and registers again
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - put: &old [{ kind: Node, name: old, status: &node { capacity: { cpu: "4" } } }]
  - reserve: { id: a, asks: [{ node: *node, count: 1 }] }
    gets: [1]
  - delete: [Node/old]
  - put: *old
  - room: { node: *node, is: 0 }
---
case: a new machine that has an old one's name fills a slot
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - put:
      [
        {
          kind: Node,
          name: ip-10-0-0-1,
          spec: { providerID: "aws:///a/i-1" },
          status: &node { capacity: { cpu: "4" } },
        },
      ]
  - delete: [Node/ip-10-0-0-1]
  - reserve: { id: a, asks: [{ node: *node, count: 1 }] }
    gets: [1]
  - put: [{ kind: Node, name: ip-10-0-0-1, spec: { providerID: "aws:///a/i-2" }, status: *node }]
  - room: { node: *node, is: 1 }
---
case: a Fargate node fills no slot
steps:
  - put: [{ kind: CapacityQuota, name: all, spec: { limits: { resources: { nodes: 2 } } } }]
  - reserve: { id: a, asks: [{ node: &node { capacity: { cpu: "2" } }, count: 1 }] }
    gets: [1]
  - put: [{ kind: Node, name: fargate, labels: { eks.amazonaws.com/compute-type: fargate }, status: *node }]
  - room: { node: *node, is: 0 }
---
case: a Node that may be a claim's does not fill a larger slot before the two are joined
types: [{ name: small, capacity: { cpu: 4, memory: 16Gi } }]
steps:
  - put:
      - { kind: CapacityQuota, name: cpus, spec: { limits: { resources: { cpu: 200 } } } }
      - {
          kind: NodeClaim,
          name: a,
          spec: { requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [small] }] },
        }
  - reserve:
      {
        id: wide,
        asks:
          [
            {
              node: { capacity: { cpu: "96" }, undecidedLabels: [{ key: node.kubernetes.io/instance-type }] },
              count: 1,
            },
          ],
      }
    gets: [1]
  - put: [{ kind: Node, name: a, status: { capacity: { cpu: 4 } } }]
  - held: { quota: cpus, is: { cpu: 104 } }
