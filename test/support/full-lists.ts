// A made-up catalogue and price list that are as large as EC2's.
import { createHash } from "node:crypto";

export const REGIONS = ["eu-west-1", "us-east-1", "us-west-2"];

const range = (count) => [...Array(count).keys()];
/** From 0 to 1, and the same for the same words. Even figures would compress better than real ones. */
const scatter = (...words) => createHash("md5").update(words.join()).digest().readUInt32BE() / 2 ** 32;

export const FULL_CATALOGUE = range(1400).map((index) => {
  const [family, size] = [`m${index % 140}`, Math.floor(index / 140) + 1];
  const facts = range(14).map((fact) => [
    `karpenter.k8s.aws/instance-fact-${fact}`,
    `value-${Math.floor(scatter(fact < 4 ? index : family, fact) * 1000)}`,
  ]);
  return {
    name: `${family}.${size}xlarge`,
    capacity: { cpu: 4 * size, memory: `${size * (8 << (index % 3))}Gi` },
    labels: { "kubernetes.io/arch": "amd64", ...Object.fromEntries(facts) },
  };
});

/** As `quorate prices` writes it. A CPU costs 0.04 to 0.06 on demand, times `factor`. */
export function fullPriceList(factor = 1) {
  const lines = FULL_CATALOGUE.flatMap(({ name, capacity }) =>
    REGIONS.flatMap((region) => {
      const hourly = factor * capacity.cpu * (0.04 + 0.02 * scatter(name, region));
      const spot = hourly * (0.2 + 0.4 * scatter(region, name));
      return [
        `  - {instanceType: ${name}, region: ${region}, hourly: '${hourly.toFixed(5)}'}`,
        `  - {instanceType: ${name}, capacityType: spot, region: ${region}, hourly: '${spot.toFixed(6)}'}`,
      ];
    }),
  );
  return ["currency: USD", "prices:", ...lines, ""].join("\n");
}
