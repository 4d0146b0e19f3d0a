// `npm test` runs these after all other tests. They keep two cores busy, and would make the others time out.
import { standIns } from "./drivers/stand-ins.js";
import { tell } from "./harness/tell.js";
import { STORIES } from "./stories.js";

describe("stand-ins that plan like Karpenter and Cluster Autoscaler", () => tell(STORIES, standIns));
