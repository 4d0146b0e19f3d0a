// A slow and obvious model of usage, over the API's JSON. It shares no code with the rules.

/** Quantities in these tests are small and whole. */
export function costOf(shape, resource) {
  return resource === "nodes" ? 1 : Number(shape.capacity?.[resource] ?? 0);
}

export function matches({ matchLabels = {}, matchExpressions = [] } = {}, labels) {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(
      ({ key, operator, values = [] }) =>
        ({
          In: values.includes(labels[key]),
          NotIn: !values.includes(labels[key]),
          Exists: labels[key] !== undefined,
          DoesNotExist: labels[key] === undefined,
        })[operator],
    )
  );
}

/** Tries every way that the undecided labels could turn out. */
export function mayMatch(selector, { labels = {}, undecidedLabels = [] }) {
  const used = JSON.stringify(selector ?? {});
  let outcomes = [labels];
  for (const { key, values = [] } of undecidedLabels.filter((label) => used.includes(`"${label.key}"`))) {
    const choices = values.length > 0 ? values : ["a", "b", "c", undefined];
    outcomes = outcomes.flatMap((outcome) => choices.map((value) => ({ ...outcome, [key]: value })));
  }
  return outcomes.some((outcome) => matches(selector, outcome));
}

/** Each enforced quota's usage, counted from the nodes and reservations that a feed reader knows. */
export function recount(picture) {
  const nodes = picture.all("node").map(({ shape }) => shape);
  const slots = picture
    .all("reservation")
    .flatMap((each) => each.slots.flatMap(({ node, open = 0 }) => Array(open).fill(node)));
  const enforced = picture.all("quota").filter((quota) => quota.enforced);
  return Object.fromEntries(
    enforced.map(({ name, enforced: { spec } }) => {
      const limits = spec.limits.resources ?? {};
      const sum = (shapes, resource) =>
        shapes
          .filter((shape) => mayMatch(spec.selector, shape))
          .reduce((total, shape) => total + costOf(shape, resource), 0);
      const lines = Object.entries(limits).map(([resource, limit]) => [
        resource,
        { limit: Number(limit), used: sum(nodes, resource), reserved: sum(slots, resource) },
      ]);
      return [name, Object.fromEntries(lines)];
    }),
  );
}

/** The same figures as the service states them. */
export function stated(picture) {
  return Object.fromEntries(
    picture.all("usage").map(({ quota, limits = {}, used, reserved }) => {
      const lines = Object.keys(limits).map((resource) => [
        resource,
        {
          limit: Number(limits[resource]),
          used: Number(used[resource]),
          reserved: Number(reserved[resource]),
        },
      ]);
      return [quota, Object.fromEntries(lines)];
    }),
  );
}

/** How many machines these Nodes and claims are. */
export function machinesAmong(objects) {
  const idOf = (object) => object.spec.providerID ?? object.status.providerID;
  const names = (claim, node) => node.kind === "Node" && claim.status.nodeName === node.metadata.name;
  const same = (a, b) =>
    a.kind !== b.kind && (idOf(a) && idOf(b) ? idOf(a) === idOf(b) : names(a, b) || names(b, a));
  const left = new Set(objects);
  let machines = 0;
  for (const start of left) {
    const machine = new Set([start]);
    for (const part of machine) for (const other of left) if (same(part, other)) machine.add(other);
    for (const part of machine) left.delete(part);
    machines++;
  }
  return machines;
}
