export const CALLS = 3000;

export const round = (figure) => Number(figure.toPrecision(3));

/** Calls the services in turn, so that whatever else the machine does falls on all alike. The first half warms up. */
export async function mediansMs(services, call) {
  const times = services.map(() => []);
  for (let turn = 0; turn < 2 * CALLS; turn++) {
    for (const [index, { service }] of services.entries()) {
      const begun = performance.now();
      await call(service.capacity, turn);
      if (turn >= CALLS) times[index].push(performance.now() - begun);
    }
  }
  return times.map((each) => each.sort((a, b) => a - b)[CALLS / 2]);
}
