export { Quorate, type QuorateOptions } from "./quorate.js";
export { DEFAULT_ADDRESS, type CallOptions } from "./connection.js";
export { DamagedBackup, type Backup, type RestoreOptions } from "./backup.js";
export { QuorateError, type Code } from "./error.js";
export type { Update, WatchOptions } from "./feed.js";
export type { Judgement, RunningValidator, ValidatorOptions, ValidatorStatus } from "./validator.js";

export * from "../../src/gen/quorate/v1/admin_pb.js";
export * from "../../src/gen/quorate/v1/capacity_pb.js";
export * from "../../src/gen/quorate/v1/feed_pb.js";
export * from "../../src/gen/quorate/v1/finding_pb.js";
export * from "../../src/gen/quorate/v1/inventory_pb.js";
export * from "../../src/gen/quorate/v1/node_pb.js";
export * from "../../src/gen/quorate/v1/problem_pb.js";
export * from "../../src/gen/quorate/v1/quota_pb.js";
export * from "../../src/gen/quorate/v1/selector_pb.js";
export * from "../../src/gen/quorate/v1/validator_pb.js";
export type { Tls, TlsFault } from "./tls.js";
export type { Token } from "./token.js";
