import { standIns } from "./drivers/stand-ins.js";
import { tell } from "./harness/tell.js";
import { STORIES } from "./stories.js";

describe("stand-ins that plan like Karpenter and Cluster Autoscaler", () => tell(STORIES, standIns));
