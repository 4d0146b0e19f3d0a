// The API's messages and services.
export * from "../../../src/gen/quorate/v1/capacity_pb.js";
export * from "../../../src/gen/quorate/v1/feed_pb.js";
export * from "../../../src/gen/quorate/v1/finding_pb.js";
export * from "../../../src/gen/quorate/v1/history_pb.js";
export * from "../../../src/gen/quorate/v1/inventory_pb.js";
export * from "../../../src/gen/quorate/v1/node_pb.js";
export * from "../../../src/gen/quorate/v1/problem_pb.js";
export * from "../../../src/gen/quorate/v1/quota_pb.js";
