version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  ignore:
    - proto/autoscaler
    - proto/google
    - proto/grpc
