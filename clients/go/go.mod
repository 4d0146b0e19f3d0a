// The name is in a reserved domain, so it is never fetched. Use it through a replace directive.
module quorate.invalid/client

go 1.19

require (
	github.com/golang/protobuf v1.5.2 // indirect
	google.golang.org/grpc v1.33.3
	google.golang.org/protobuf v1.28.1
)
