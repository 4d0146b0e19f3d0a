// Compares Kubernetes versions without vendors' suffixes. Plain semver would take "-eks-2d5f260" for a pre-release.
import semver from "semver";

export interface VersionRange {
  readonly text: string;
  /** Undefined for a version that cannot be read. */
  includes(version: string): boolean | undefined;
}

export function parseVersionRange(text: string): VersionRange | undefined {
  const plain = text.replaceAll(/(\d+\.\d+\.\d+)[-+][\w.+-]+/g, "$1").replaceAll(",", " ");
  if (semver.validRange(plain) === null) return undefined;
  const range = new semver.Range(plain);
  // A fleet has many clusters and few versions.
  const known = new Map<string, boolean | undefined>();
  const test = (version: string) => {
    const [, major, minor, patch = "0"] =
      /^\s*v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:[-+]|\s*$)/i.exec(version) ?? [];
    return major === undefined ? undefined : range.test([major, minor, patch].map(Number).join("."));
  };
  return {
    text,
    includes: (version) => (known.has(version) ? known : known.set(version, test(version))).get(version),
  };
}

/** Empty if none can be read. */
export function oldestOf(versions: readonly string[]): string {
  const read = versions.flatMap((text) => {
    const version = semver.coerce(text);
    return version ? [{ text, version }] : [];
  });
  return read.sort((a, b) => a.version.compare(b.version))[0]?.text ?? "";
}
