// Long work on the one thread, done a little at a time so that other calls are answered meanwhile.
import { setImmediate } from "node:timers/promises";
import type { Work } from "../model/work.js";

const SLICE_MS = 20;

/** Whose long work is under way, and the end of the last that waits for it. */
const underWay = new Map<string, Promise<unknown>>();

/**
 * Short work is simply done. Of one owner's long work only one piece is under way at a time, since each holds its
 * partial result in memory. So a piece that turns out to be long may be dropped, and started again in its turn.
 */
export async function inSlices<Result>(owner: string, start: () => Work<Result>): Promise<Result> {
  let work: Work<Result> | undefined = start();
  const step = oneSlice(work);
  if (step.done) return step.value;

  const earlier = underWay.get(owner);
  if (earlier) work = undefined;
  const finishing = Promise.allSettled([earlier]).then(() => finish(work ?? start()));
  underWay.set(owner, finishing);
  try {
    return await finishing;
  } finally {
    if (underWay.get(owner) === finishing) underWay.delete(owner);
  }
}

/** Waits until the event loop has polled for I/O. From an I/O callback, one `setImmediate` would come before that. */
export async function nextTurn(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

async function finish<Result>(work: Work<Result>): Promise<Result> {
  for (;;) {
    await nextTurn();
    const step = oneSlice(work);
    if (step.done) return step.value;
  }
}

function oneSlice<Result>(work: Work<Result>): IteratorResult<void, Result> {
  const end = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done || performance.now() > end) return step;
  }
}
