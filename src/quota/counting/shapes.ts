// Ways to combine shapes.
import { largestOf } from "../../model/resources.js";
import { ABSENT, ANY_OTHER } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";

/** `top`, with the labels and resources that it lacks taken from `under`. A resource at zero is lacking. */
export function overlay(top: Shape, under: Shape): Shape {
  const lacking = [...under.allLabels()].filter(([key]) => !top.undecided.has(key));
  const reported = [...top.capacity].filter(
    ([resource, amount]) => amount > 0n || !under.capacity.has(resource),
  );
  return Shape.of({
    labels: new Map([...lacking, ...top.allLabels()]),
    undecided: new Map([...under.undecided, ...top.undecided]),
    capacity: new Map([...under.capacity, ...reported]),
  });
}

/** One shape for a machine that is any of these: the most of each resource, and every value of each label. */
export function anyOf(shapes: readonly Shape[]): Shape | undefined {
  if (shapes.length <= 1) return shapes[0];
  const labels = new Map<string, string>();
  const undecided = new Map<string, string[]>();
  for (const key of new Set(shapes.flatMap((each) => [...each.labels.keys(), ...each.undecided.keys()]))) {
    const choices = shapes.map((each) => each.undecided.get(key) ?? [each.labels.get(key) ?? ABSENT]);
    const [only = ABSENT, ...more] = new Set(choices.flat());
    if (choices.some((each) => each.length === 0 || each.includes(ANY_OTHER))) undecided.set(key, []);
    else if (more.length > 0) undecided.set(key, [only, ...more]);
    else if (only !== ABSENT) labels.set(key, only);
  }
  return Shape.of({ labels, undecided, capacity: largestOf(shapes.map(({ capacity }) => capacity)) });
}
