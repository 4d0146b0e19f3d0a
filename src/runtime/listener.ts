export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Listener {
  /** With the port that it got, if it asked for any. */
  readonly address: Address;
  /** Lets calls finish for up to `graceMs`, then drops those that are left. */
  close(graceMs: number): Promise<void>;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
