// Cuts a failing history down, for as long as the same check still fails.
import { replay } from "./history.js";

export async function shrink(failure, options) {
  for (const history of simpler(failure.history)) {
    const outcome = await replay(history, options);
    if (outcome.violation?.check === failure.violation.check) return shrink(outcome, options);
  }
  return failure;
}

function* simpler(history) {
  const { setting, steps } = history;
  for (const fewer of lessOne(steps)) yield { ...history, steps: fewer };
  for (const plainer of simplerSettings(setting)) yield { ...history, setting: { ...setting, ...plainer } };
  for (const [index, step] of steps.entries())
    for (const plainer of simplerSteps(step))
      yield { ...history, steps: steps.with(index, { ...step, ...plainer }) };
}

const lessOne = (items) => items.map((_, index) => items.toSpliced(index, 1)).reverse();

function* simplerSettings(setting) {
  for (const key of ["quotas", "deployments", "proxyGroups"])
    for (const fewer of lessOne(setting[key])) yield { [key]: fewer };
  if (setting.maxSurge > 0) yield { maxSurge: setting.maxSurge - 1 };
  if (setting.devices !== "a plug-in") yield { devices: "a plug-in" };
  for (const prices of fewerPrices(setting.prices)) yield { prices };
  for (const [index, quota] of setting.quotas.entries()) {
    const edited = (change) => ({ quotas: setting.quotas.with(index, { ...quota, ...change }) });
    for (const terms of lessOne(quota.terms)) yield edited({ terms });
    for (const shares of lessOne(quota.shares ?? [])) yield edited({ shares });
    if (quota.requireCurrent) yield edited({ requireCurrent: false });
    for (const resource in quota.limits) {
      const without = (amounts) =>
        Object.fromEntries(Object.entries(amounts).filter(([each]) => each !== resource));
      const shares = quota.shares?.map((share) => ({ ...share, guaranteed: without(share.guaranteed) }));
      if (Object.keys(quota.limits).length > 1) yield edited({ limits: without(quota.limits), shares });
    }
  }
}

function* fewerPrices(prices) {
  for (const key in prices) for (const fewer of lessOne(prices[key])) yield { ...prices, [key]: fewer };
}

function* simplerSteps(step) {
  for (const prices of fewerPrices(step.prices)) yield { prices };
  if (step.count > 1) yield { count: step.count - 1 };
  if (step.team && step.move !== "relabel") yield { team: undefined };
  for (const [index, ask] of step.asks?.entries() ?? [])
    for (const plainer of simplerSteps(ask)) yield { asks: step.asks.with(index, { ...ask, ...plainer }) };
  for (const [key, value] of Object.entries(step)) {
    if (value === true) yield { [key]: false };
    if (Array.isArray(value) && (value.length > 1 || key === "lacks"))
      for (const fewer of lessOne(value)) yield { [key]: fewer };
  }
}
