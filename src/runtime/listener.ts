import { messageOf } from "../model/refusal.js";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Listener {
  /** If port 0 was asked for, this has the port that the system chose. */
  readonly address: Address;
  /** Lets calls finish for up to `graceMs`, then drops those that are left. */
  close(graceMs: number): Promise<void>;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** For a `catch`: names the flag that gave the address. */
export function cannotListen(flag: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`cannot listen (${messageOf(cause)}); choose another address with ${flag}`, { cause });
  };
}
