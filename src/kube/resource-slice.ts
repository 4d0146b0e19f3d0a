// Reads the GPUs out of a ResourceSlice, by which a driver of dynamic resource allocation (DRA) publishes devices.
import { GPU_DRIVERS, type GpuDriver } from "../quota/counting/providers.js";
import type { ObservedSlice, SliceOfGpus } from "../quota/observed.js";
import { Field, type JsonObject } from "./fields.js";
import { complaintsOf, metadataOf } from "./metadata.js";

export function projectSlice(object: JsonObject): ObservedSlice {
  const root = new Field(object);
  const name = metadataOf(root).at("name").text();
  const content = contentOf(root);
  return { kind: "ResourceSlice", name, content, problems: complaintsOf(root, `ResourceSlice ${name}`) };
}

function contentOf(root: Field): SliceOfGpus | undefined {
  const spec = root.at("spec");
  const driver = GPU_DRIVERS.find(({ name }) => name === spec.at("driver").text());
  const node = spec.at("nodeName").text();
  // Devices that several nodes can reach are part of no machine.
  if (!driver || node === "") return undefined;

  const [owner] = root.at("metadata").at("ownerReferences").where("kind", "Node");
  const pool = spec.at("pool");
  const devices = spec.at("devices").items();
  const gpus = devices.map((device) => idsOf(device, driver, pool.at("name").text()));
  return {
    node,
    nodeUid: owner?.at("uid").text() ?? "",
    resource: driver.resource,
    pool: pool.at("name").text(),
    generation: pool.at("generation").wholeNumber(),
    sliceCount: pool.at("resourceSliceCount").wholeNumber(),
    gpus: [...new Map(gpus.filter((ids) => ids.length > 0).map((ids) => [ids.join(), ids])).values()],
  };
}

/** The ids of the physical GPU that a device is, or is a part of. Empty if it is something else. */
function idsOf(device: Field, driver: GpuDriver, pool: string): string[] {
  // Up to v1beta1 a device's fields are under "basic".
  const attributes = (device.at("basic").missing ? device : device.at("basic")).at("attributes");
  const valueOf = (key: string) =>
    attributes.at(key).at("string").text() || attributes.at(`${driver.name}/${key}`).at("string").text();
  if (valueOf("type") !== "" && !driver.types.includes(valueOf("type"))) return [];
  const ids = driver.ids.flatMap((keys) => keys.map(valueOf).find(Boolean) ?? []);
  return ids.length > 0 ? ids : [`${pool}/${device.at("name").text()}`];
}
