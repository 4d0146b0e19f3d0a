import type { Log } from "../../runtime/logging.js";
import { printable } from "../../model/text.js";
import { formatPlace } from "../../files/file-error.js";
import { follow, type Following } from "../../files/follow.js";
import type { FleetMirror } from "../fleet-mirror.js";
import { complaintsAbout } from "./complaints.js";
import { memberOf, placeIn, type Placed } from "./layout.js";
import { readObjects } from "./objects.js";
import { Publisher } from "./publisher.js";

export interface ManifestsOptions {
  /** A file, or a folder tree. */
  readonly path: string;
  /** None while another replica holds the lease. The files are followed even so, to know their last good content. */
  readonly mirror: () => FleetMirror | undefined;
  readonly log: Log;
}

const MANIFEST_NAME = /\.(yaml|yml|json)$/i;

/**
 * Serves a fleet from files. Resolves once they are read, and told to the mirror if there is one. Until then a bad
 * file, a duplicate name or a missing path rejects with FileError.
 */
export function startManifests({ path, mirror, log }: ManifestsOptions): Promise<Following> {
  const publisher = new Publisher(path, log);

  function parse(bytes: Uint8Array, file: string): Placed[] {
    const member = memberOf(path, file);
    // An empty file is legal, but often the result of a failed export.
    if (bytes.length === 0) log.warn({ file }, printable(`${file}: is empty`));
    const manifests = readObjects(bytes, file);
    for (const { object, ...place } of manifests) {
      for (const complaint of complaintsAbout(object)) {
        log.warn(place, printable(`${formatPlace(place)}: ${complaint}`));
      }
    }
    return manifests.map((manifest) => placeIn(member, manifest));
  }

  return follow({
    path,
    wants: (name) => MANIFEST_NAME.test(name),
    parse,
    onSnapshot: (snapshot) => publisher.publish(snapshot, mirror()),
  });
}
