// The types for Linux on amd64 that Karpenter's kwok provider has built in, at its prices.

const PER_CPU = 0.025;
const PER_GB = 0.001;
const SPOT_SHARE = 0.7;
const GIB_PER_CPU = { c: 2, s: 4, m: 8 };

export const BUILT_IN_TYPES = [1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256].flatMap((cpu) =>
  Object.entries(GIB_PER_CPU).map(([family, ratio]) => {
    const capacity = { cpu, memory: `${cpu * ratio}Gi`, pods: Math.min(cpu * 16, 1024) };
    const price = cpu * PER_CPU + ((cpu * ratio * 2 ** 30) / 1e9) * PER_GB;
    return { name: `${family}-${cpu}x-amd64-linux`, capacity, price, spotPrice: price * SPOT_SHARE };
  }),
);

/** For `quorate serve --prices`. */
export const PRICE_LIST = {
  currency: "USD",
  prices: BUILT_IN_TYPES.flatMap(({ name, price, spotPrice }) => [
    { instanceType: name, capacityType: "on-demand", hourly: price },
    { instanceType: name, capacityType: "spot", hourly: spotPrice },
  ]),
};
