import { MIB } from "../../model/limits.js";

/** Far above gRPC's default of 4 MiB, because an expander is sent every pending pod once for each option. */
export const MESSAGE_SIZE = { "grpc.max_receive_message_length": 128 * MIB };
