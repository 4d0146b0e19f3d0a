import { explore } from "./history.js";
import { withSeededIds } from "./service.js";
import { shrink } from "./shrink.js";
import { settingWords } from "./words.js";

/**
 * Plays the histories of consecutive seeds. Gives how many `passed`, the shrunk `failures`, and what happened.
 * `played` is told of each seed, with its failure if it has one.
 */
export function simulate({ seed, histories, failures: most = 1, always, tamper, played }) {
  const counts = {};
  const count = (what, times = 1) => void (counts[what] = (counts[what] ?? 0) + times);
  return withSeededIds(async () => {
    const failures = [];
    let passed = 0;
    for (let at = seed; at < seed + histories && failures.length < most; at++) {
      const outcome = await explore(at, { count, always, tamper });
      const failure = outcome.violation && (await shrink(outcome, { tamper }));
      if (failure) failures.push(failure);
      else passed++;
      played?.(at, failure);
    }
    return { passed, failures, counts };
  });
}

export function tell({ history, story, violation }) {
  return [
    `Seed ${history.seed}. ${settingWords(history.setting).join(" ")}`,
    ...story.map((sentence, index) => `${String(index + 1).padStart(3)}. ${sentence}`),
    violation ? `${violation.check} fails: ${violation.message}` : "Every check passes.",
  ].join("\n");
}
