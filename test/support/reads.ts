/** How many records a command reads, with all that follows from it. */
export function readsOf({ ledger }, command) {
  let reads = 0;
  ledger.preview((draft, now) => {
    for (const name of ["scan", "counts"]) {
      const walk = draft[name].bind(draft);
      draft[name] = function* (...all) {
        for (const record of walk(...all)) yield (reads++, record);
      };
    }
    draft.list = (...all) => [...draft.scan(...all)];
    const get = draft.get.bind(draft);
    draft.get = (...all) => (reads++, get(...all));
    command(draft, now);
  });
  return reads;
}
