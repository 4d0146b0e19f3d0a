import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "./programs.js";

/** A certificate for 127.0.0.1 that is its own authority. It needs the program "openssl". */
export async function aCertificate(folder, subject = "/CN=test", altNames = "IP:127.0.0.1,DNS:localhost") {
  const [certFile, keyFile] = ["crt", "key"].map((ending) => join(folder, `${randomUUID()}.${ending}`));
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" ");
  const names = ["-subj", subject, "-addext", `subjectAltName=${altNames}`];
  execFileSync(await program("openssl"), [...request, ...names, "-keyout", keyFile, "-out", certFile], {
    stdio: "ignore",
  });
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}
