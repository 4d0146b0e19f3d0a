case: a limit that is spelt as in a ResourceQuota
steps:
  - put:
      - { kind: Node, name: a, status: { capacity: { cpu: 64 } } }
      - { kind: CapacityQuota, name: cpus, spec: { limits: { resources: { requests.cpu: 8 } } } }
  - problem: { quota: cpus, has: requests.cpu }
---
case: a rule that turns a quantity into a double
validators:
  - name: example.com/memory
    policy: { rules: [{ expression: "!(double(object.spec.limits.resources.memory) > 1000.0)" }] }
steps:
  - put: [{ kind: CapacityQuota, name: memory, spec: { limits: { resources: { memory: 512Gi } } } }]
  - validity: { quota: memory, is: INVALID }
