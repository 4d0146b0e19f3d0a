/** The `name` and `cluster` of each quota that was written. A FleetQuota has the cluster "*". */
export function quotasIn(events) {
  const firsts = events.filter(({ type, generation }) => type === "editing" && generation === 1);
  return firsts.map(({ quota, cluster }) => ({ name: quota, cluster }));
}

export function covers(quota, cluster) {
  return quota.cluster === "*" || quota.cluster === cluster;
}

/** The history without what is about the other quotas. */
export function about({ name }, events) {
  return events.filter(({ quota = name }) => quota === name);
}
