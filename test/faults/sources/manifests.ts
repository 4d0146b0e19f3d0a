// The fleet as a folder of files.
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { aNamespace, aProfile } from "../../support/fleet-objects.js";
import { MEMBERS } from "../fleet.js";

export function openManifests() {
  const folder = mkdtempSync(join(tmpdir(), "quorate-manifests-"));
  const fileOf = (cluster, { metadata }) =>
    join(folder, cluster === "local" ? "" : `members/${cluster}`, `${metadata.name}.json`);

  function put(cluster, object) {
    const file = fileOf(cluster, object);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(join(folder, ".draft"), JSON.stringify(object));
    renameSync(join(folder, ".draft"), file);
  }

  for (const member of MEMBERS) {
    put("local", aProfile(member));
    put(member, aNamespace("kube-system", { uid: randomUUID() }));
  }
  return {
    flagsFor: () => ["--manifests", folder],
    put,
    remove: (cluster, object) => rmSync(fileOf(cluster, object)),
    stop: () => rmSync(folder, { recursive: true, force: true }),
  };
}
