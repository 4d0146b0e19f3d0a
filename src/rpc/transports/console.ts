// Serves the web console's files. They hold no data, so they need no token.
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import sirv from "sirv";
import { PACKAGE_ROOT } from "../../runtime/package.js";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};

/** A page, which the console itself tells apart, or a file. */
const PATH = /^\/ui\/(?:[\w-]*|licenses\.txt|assets\/[\w.-]+)$/;

let files: ReturnType<typeof sirv> | undefined;

/** False if the request is not for the console. */
export function serveConsole(path: string, request: IncomingMessage, response: ServerResponse): boolean {
  if (request.method !== "GET" && request.method !== "HEAD") return false;
  // Relative, so that a proxy may serve all this under a path of its own.
  if (path === "/" || path === "/ui") response.writeHead(302, { location: "ui/" }).end();
  else if (PATH.test(path)) {
    files ??= sirv(join(PACKAGE_ROOT, "dist/ui"), { single: true, gzip: true, setHeaders });
    files(Object.assign(request, { url: path.slice("/ui".length) }), response);
  } else return false;
  return true;
}

function setHeaders(response: ServerResponse, path: string): void {
  for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
  // An asset is named after its content.
  response.setHeader(
    "cache-control",
    path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-cache",
  );
}
