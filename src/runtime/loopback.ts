import { isIPv4 } from "node:net";

/** Whether a host name or address, without a port, can only mean this machine. */
export function isLoopback(host: string): boolean {
  const name = host.toLowerCase().replace(/^\[(.*)\]$|\.$/, "$1");
  return name === "localhost" || name === "::1" || (isIPv4(name) && name.startsWith("127."));
}

/** The same for a request's `Host` header or `:authority`. */
export function isLoopbackAuthority(authority: string): boolean {
  return /^127\.0\.0\.1:\d+$/.test(authority) || isLoopback(authority.replace(/:\d*$/, ""));
}
