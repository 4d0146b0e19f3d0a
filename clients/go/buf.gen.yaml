# Remakes the Go stubs: `npm run generate:go`, with protoc-gen-go and protoc-gen-go-grpc on PATH.
version: v2
clean: true
inputs:
  - directory: proto
    paths: [proto/quorate]
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: quorate.invalid/client/gen
plugins:
  - local: protoc-gen-go
    out: clients/go/gen
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: clients/go/gen
    opt: paths=source_relative
