import { FileError, formatPlace } from "../../files/file-error.js";
import type { Placed } from "./layout.js";
import { isOfHub } from "./objects.js";

export type ManifestsByFile = ReadonlyMap<string, readonly Placed[]>;

/**
 * Takes the `latest` content of every file but those whose change gives two objects one name. Like any
 * bad file, they keep their `earlier` content, which must itself be free of duplicates.
 */
export function withoutDuplicates(
  latest: ManifestsByFile,
  earlier: ManifestsByFile,
): { files: ManifestsByFile; errors: FileError[] } {
  const files = new Map(latest);
  const errors: FileError[] = [];
  // Restoring a file's earlier content can clash with a name that another file has taken since, hence the loop.
  for (let pair; (pair = findDuplicate(files));) {
    const [first, second] = pair;
    const { kind, name } = second.object;
    errors.push(
      new FileError(second, `${kind} "${name}" is also at ${formatPlace(first)}; rename or remove one`),
    );
    for (const { file } of pair) files.set(file, earlier.get(file) ?? []);
  }
  return { files, errors };
}

function findDuplicate(files: ManifestsByFile): [Placed, Placed] | undefined {
  const seen = new Map<string, Placed>();
  for (const manifest of [...files.values()].flat()) {
    const { member, object } = manifest;
    const key = [member, object.kind, isOfHub(object) ? object.namespace : "", object.name].join(" ");
    const first = seen.get(key);
    if (first) return [first, manifest];
    seen.set(key, manifest);
  }
  return undefined;
}
