// What `quorate instance-types` does.
import { NodePhase } from "../../../clients/typescript/index.js";
import { Field, isJsonObject } from "../../kube/fields.js";
import { projectResources } from "../../kube/machine.js";
import { groupBy } from "../../model/grouping.js";
import { Shape } from "../../model/shape.js";
import { quote, sortedEntries } from "../../model/text.js";
import { reportOf } from "../../quota/counting/devices.js";
import { publishedBy } from "../../quota/counting/slices.js";
import { merged, typeShownBy, type InstanceType } from "../../quota/counting/instance-types.js";
import { readDocuments } from "../../files/documents.js";
import { FileError } from "../../files/file-error.js";
import { readObjects } from "../../sources/manifests/objects.js";
import { readInputs, type Input } from "../flags/input.js";
import { answer } from "../output/data.js";
import { all, withClient, type ClientFlags } from "../session.js";
import { projectEc2Type } from "./ec2.js";
import { isSized, showType } from "../../server/catalogue-file.js";

export interface InstanceTypesFlags extends ClientFlags {
  readonly filename?: readonly string[];
}

export async function printInstanceTypes(flags: InstanceTypesFlags): Promise<void> {
  const shown = flags.filename ? typesInFiles(await readInputs(flags.filename)) : await typesInService(flags);
  const types = new Map<string, InstanceType>();
  for (const type of shown)
    if (isSized(type.capacity)) types.set(type.name, merged(types.get(type.name), type));
  if (types.size === 0) {
    throw new Error(
      'found no instance type; give nodes or launched claims that have a capacity and the label node.kubernetes.io/instance-type, or the whole output of "aws ec2 describe-instance-types"',
    );
  }
  await answer(
    flags.output,
    sortedEntries(types).map(([, type]) => showType(type)),
    () => [],
  );
}

async function typesInService(flags: InstanceTypesFlags): Promise<InstanceType[]> {
  const types: InstanceType[] = [];
  await withClient(flags, async (client) => {
    for (const { shape, phase, providerId, problems } of await all(client.listNodes())) {
      // The size of a machine that is yet to be launched is only our estimate.
      const isLaunched = providerId !== "" || phase === NodePhase.REGISTERED;
      if (!shape || !isLaunched || problems.some(({ reason }) => reason === "SizeUnknown")) continue;
      const labels = new Map(Object.entries(shape.labels));
      const type = typeShownBy(Shape.of({ labels, capacity: projectResources(new Field(shape.capacity)) }));
      if (type) types.push(type);
    }
  });
  return types;
}

function typesInFiles(inputs: readonly Input[]): InstanceType[] {
  const described = inputs.map(ec2TypesIn);
  const manifests = inputs.flatMap(({ bytes, file }, at) =>
    described[at]?.length ? [] : readObjects(bytes, file),
  );
  const objects = manifests.flatMap(({ object, ...place }) => {
    if (object.kind !== "Node" && object.kind !== "NodeClaim" && object.kind !== "ResourceSlice") return [];
    const [problem] = object.problems;
    if (problem) throw new FileError(place, problem.message);
    return object;
  });
  const slices = groupBy(
    objects.flatMap((object) => (object.kind === "ResourceSlice" ? (object.content ?? []) : [])),
    ({ node }) => node,
  );
  const shown = objects.flatMap((object) => {
    if (object.kind === "ResourceSlice" || !object.sized) return [];
    const { kind, name, shape } = object;
    if (kind === "NodeClaim") return typeShownBy(shape) ?? [];
    const published = publishedBy(slices.get(name) ?? [], object);
    return typeShownBy(shape.withCapacity(reportOf({ shape, published }))) ?? [];
  });
  return [...described.flat(), ...shown];
}

/** Takes the whole answer, or what `--query InstanceTypes` leaves of it. */
function ec2TypesIn({ bytes, file }: Input): InstanceType[] {
  return readDocuments(bytes, file).flatMap(({ value, lineOf }) =>
    [(isJsonObject(value) && value.InstanceTypes) || value]
      .flat()
      .filter((item) => isJsonObject(item) && "InstanceType" in item)
      .map((item) => {
        const info = new Field(item);
        const type = projectEc2Type(info);
        if (!isSized(type.capacity)) info.complain("needs VCpuInfo.DefaultVCpus and MemoryInfo.SizeInMiB");
        const [complaint] = info.complaints;
        if (complaint === undefined) return type;
        throw new FileError({ file, line: lineOf(item) }, `instance type ${quote(type.name)}: ${complaint}`);
      }),
  );
}
