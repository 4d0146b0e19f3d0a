import * as grpc from "@grpc/grpc-js";
import { securityOf, type Tls } from "./tls.js";

export interface Channel {
  readonly address: string;
  readonly secure: boolean;
  readonly client: grpc.Client;
}

/** The service's addresses, and a channel to the one that is in use. */
export class Replicas {
  readonly addresses: readonly string[];
  #index: number;
  #channel: Channel | undefined;

  constructor(
    addresses: readonly string[],
    private readonly tls: Tls,
  ) {
    if (addresses.length === 0 || addresses.includes(""))
      throw new TypeError('address must be "HOST:PORT", or a list of at least one');
    this.addresses = [...new Set(addresses)];
    // So that clients with the same list spread over the replicas.
    this.#index = Math.floor(Math.random() * this.addresses.length);
  }

  current(): Channel {
    return (this.#channel ??= open(this.addresses[this.#index] ?? "", this.tls));
  }

  /**
   * Calls that fail together move on only once. A single address gets a new connection too, as the
   * old one may be dead without knowing it, and a load balancer may choose better next time.
   */
  moveOnFrom(channel: Channel): void {
    if (channel !== this.#channel) return;
    this.close();
    this.#index = (this.#index + 1) % this.addresses.length;
  }

  /** Calls that are under way go on. */
  close(): void {
    this.#channel?.client.close();
    this.#channel = undefined;
  }
}

function open(address: string, tls: Tls): Channel {
  const { credentials, options } = securityOf(address, tls);
  const client = new grpc.Client(address, credentials, {
    ...options,
    "grpc.max_receive_message_length": -1,
    // Or a new channel would be handed the very connection that we have given up on.
    "grpc.use_local_subchannel_pool": 1,
    // Through an HTTP proxy, 127.0.0.1 would mean the proxy's own machine.
    "grpc.enable_http_proxy": Number(!isOnThisMachine(address)),
    // Quorate publishes no service config in DNS, and the look-up can be slow.
    "grpc.service_config_disable_resolution": 1,
  });
  return { address, secure: tls !== false, client };
}

export function isOnThisMachine(address: string): boolean {
  return /^(127(\.\d+){3}|localhost|\[::1\]):/.test(address);
}
