# Prices for the example fleet. They are made up, and are no cloud's.
currency: USD
prices:
  - { instanceType: c5.large, hourly: 0.1 }
  - { instanceType: c5.large, capacityType: spot, hourly: 0.04 }
  - { instanceType: g5.12xlarge, hourly: 6 }
rates: # for the members' nodes, which have no instance type; the first that matches
  - selector: { matchLabels: { gpu: h100 } }
    hourly: { nvidia.com/gpu: 3.75 }
  - selector: { matchLabels: { topology.kubernetes.io/region: us-east-1 } }
    hourly: { nvidia.com/gpu: 1.45 }
  - selector: { matchLabels: { pool: gpu } }
    hourly: { nvidia.com/gpu: 1.1 }
