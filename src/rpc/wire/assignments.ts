import type { Assignment } from "../../fleet/assignments/records.js";
import { AssignmentPhase, type AssignmentSchema } from "../../gen/quorate/v1/inventory_pb.js";
import type { Wire } from "./fields.js";

const PHASES = {
  pending: AssignmentPhase.PENDING,
  ready: AssignmentPhase.READY,
  terminating: AssignmentPhase.TERMINATING,
};

export function showAssignment({ phase, problems, ...names }: Assignment): Wire<typeof AssignmentSchema> {
  return { ...names, phase: PHASES[phase], problems: [...problems] };
}
