import { toBinary, type DescFile, type DescService } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { ReflectionService } from "@grpc/reflection";
import { file_google_rpc_error_details } from "../../gen/google/rpc/error_details_pb.js";
import { Health } from "../../gen/grpc/health/v1/health_pb.js";

/** Reflection from the real descriptors: from proto-loader's, grpcurl cannot resolve the well-known types. */
export function reflectionOf(services: readonly DescService[]): ReflectionService {
  const files = new Set<DescFile>([Health, ...services].map((service) => service.file));
  files.add(file_google_rpc_error_details);
  // A set's iterator also visits what is added on the way.
  for (const file of files) for (const dependency of file.dependencies) files.add(dependency);

  const fileDescriptorProtos = [...files].map((file) =>
    Buffer.from(toBinary(FileDescriptorProtoSchema, file.proto)),
  );
  return new ReflectionService({ all: { fileDescriptorProtos } as never });
}
